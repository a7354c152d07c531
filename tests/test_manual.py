"""The examples in the manual run."""

import re
import shlex

import pytest

import binsift as bs
from binsift.cli import main
from tests.helpers import ROOT

pytestmark = pytest.mark.usefixtures("_closing_figures")


def run(page):
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S
    ):
        exec(block, names)
    return names


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/moving.md"])
def test_examples_run(page):
    assert run(page)["result"].ranking["feature"][0] == "debt_ratio"


def test_the_tour_runs_and_shows_what_it_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result, page = run("docs/tour.md")["result"], (ROOT / "docs/tour.md").read_text("utf-8")
    for name, score in result.ranking["feature", "score"][:6].rows():
        assert re.search(rf"^{name} +{score:.1f} ", page, re.M)
    for label, count, rate in result["debt_ratio"].table["bin", "count", "event_rate"].rows():
        assert re.search(rf"^{re.escape(label)} +{count} +{rate:.3f} ", page, re.M)


def test_production_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    selected = run("docs/production.md")["binner"].selected_
    assert sorted(selected) == ["age", "debt_ratio", "grade", "income", "purpose"]


def test_pipeline_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("docs/pipelines.md")["result"].ranking["feature"][0] == "debt_ratio"
    assert {"binned", "binned.parquet"} < {path.name for path in tmp_path.iterdir()}


def test_analysis_examples_run():
    names = run("docs/analyses.md")
    assert names["result"].summary.row(0)[:2] == ("debt_ratio", "stable")
    assert "debt_ratio" in names["sets"].ranking["features"][0]


@pytest.mark.slow
def test_view_examples_run():
    assert run("docs/views.md")["result"].importance["feature"][0] == "debt_ratio"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("page", "written"),
    [("figures", "ranking.png"), ("report", "report.html"), ("files", "loans.csv")],
)
def test_examples_that_write_a_file_run(tmp_path, monkeypatch, page, written):
    monkeypatch.chdir(tmp_path)
    run(f"docs/{page}.md")
    assert (tmp_path / written).stat().st_size > 10_000


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/cli.md"])
def test_commands_run(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    bs.datasets.loans(1000).write_csv("loans.csv")
    commands = re.findall(r"^binsift (\w+ \S+\.\w+ .*)", (ROOT / page).read_text("utf-8"), re.M)
    assert {main(shlex.split(each, comments=True)) for each in commands} == {0}
