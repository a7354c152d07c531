"""The report: what it says, and how its page behaves in a browser."""

import base64
import json
import pickle
import re
import shutil
import sys
from xml.etree import ElementTree

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import binsift as bs
from tests.helpers import LEVELS, NAMES, hostile, require, two

LOANS = bs.datasets.loans(12_000)
PUBLIC = {
    "titanic.csv": ("survived", "“alive” is a likely leak"),
    "adult.csv.gz": ("income", "“education” and “education-num” say much the same"),
    "winequality-white.csv": ("quality", "threshold in “alcohol”"),
    "hotel_reservations.csv.gz": ("booking_status", "“Booking_ID” looks like an identifier"),
    "german_credit.csv": ("class", "strongest are “checking_status”"),
    "diamonds.csv.gz": ("price", "“clarity”, “color”"),
    "california_housing.csv.gz": ("median_house_value", "strongest are “median_income”"),
    "penguins.csv": ("species", "“flipper_length_mm”"),
    "HealthData.csv": ("symptoms", "none of the 7 columns"),
    "MissingHealthData.csv": ("symptoms", "none of the 7 columns"),
    "JNcharacter.csv": ("born.again", "9 columns"),
    "HelloGoodbye.csv.gz": ("Isay", "“You14say”"),
    "iris.csv": ("Species", "“Petal.Width”"),
    "titanic_2201.csv": ("Survived", "By “Sex”"),
}


def told(*arguments, **options):
    return " ".join(bs.report(*arguments, sections="findings", **options).findings)


@pytest.fixture(scope="module")
def browser():
    require(path := shutil.which("chromium"), "Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, which must log nothing and ask for nothing but itself."""
    page, noise, path = browser.new_page(), [], tmp_path / "page.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, noise.append)
    page.on(
        "request", lambda own: own.url.startswith(("data:", path.as_uri())) or noise.append(own)
    )

    def visit(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert noise == []


def test_findings_say_what_was_planted():
    frame = LOANS.with_columns(
        pl.when(pl.int_range(pl.len()) >= 7).then("defaulted").alias("defaulted"),
        months=pl.col("age") * 12,
        written_off=pl.col("defaulted"),
        tags=pl.concat_list("age"),
        one=1,
    )
    test = frame[6000:].with_columns(pl.col("income") * 3)
    text = told(frame[:6000], "defaulted", test)
    (cut,) = bs.target_summary(frame[:6000], "defaulted", "debt_ratio").intervals
    rates = (
        frame[:6000]
        .group_by(pl.col("debt_ratio") > cut)
        .agg(pl.mean("defaulted"))
        .sort("debt_ratio")["defaulted"]
    )
    for expected in (
        "“written_off” is a likely leak",
        "The strongest are “debt_ratio”",
        f"“debt_ratio” is {cut}: the rate of “defaulted” = true is ",
        f"{rates[0]:.0%} up to {cut} and {rates[1]:.0%} above",
        "“age” and “months” say much the same",
        "“channel” and “secured” are together more",
        "distribution of “income” has shifted",
        "“loan_id” looks like an identifier",
        "“one” is constant",
        "“tags” was skipped",
        "7 rows with no target were dropped",
    ):
        assert expected in text
    assert "noise" not in text


def test_the_least_association_of_a_group_is_not_rounded_up():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(5000, 1)) + 0.05 * rng.normal(size=(5000, 3)))
    assert 0.995 < frame.corr().to_numpy().min() < 1
    assert "(association 0.99 or more)" in " ".join(bs.report(frame, sections="findings").findings)


def test_reversals_repeats_and_parts_of_dates():
    rng = np.random.default_rng(0)
    size, day = rng.normal(size=4000), LOANS["noise_date"][:4000]
    dose = size + rng.normal(size=4000)
    y = 3 * size - dose + 2.0 * (day.dt.weekday() > 5).to_numpy() + rng.normal(size=4000)
    frame = pl.DataFrame({"size": size, "dose": dose, "day": day, "y": y})
    text = told(pl.concat([frame, frame[:1000]]), "y", unit="distinct_rows")
    assert "The effect of “dose” reverses once “size” is known" in text
    assert "20% of the rows repeat an earlier one." in text
    assert "By “day_weekday”" in text
    assert "day_weekday" not in told(frame, "y", date_parts=False)


def test_sections():
    everything = bs.report(LOANS[:2000], "defaulted", LOANS[2000:4000])
    assert len(everything.sections) == 13
    assert "Not shown" not in everything.to_html()
    assert everything["ranking"].ranking["feature"][0] == "debt_ratio"
    assert json.loads(json.dumps(everything.to_dict()))["findings"] == everything.findings
    assert pickle.loads(pickle.dumps(everything)).to_html() == everything.to_html()
    views = ["findings", "overview", "associations", "dendrogram", "lifts", "segments"]
    assert bs.report(LOANS[:500]).sections == views
    page = bs.report(LOANS, "defaulted", sections=["cards", "overview"], exclude="age").to_html()
    assert re.findall('<section id="(.*?)"', page) == ["overview", "cards"]
    assert ">age<" not in page
    for options, message in [
        ({"sections": "rankin"}, "did you mean 'ranking'"),
        ({"sections": "ranking"}, "needs a target"),
        ({"target": "defaulted", "sections": "validation"}, "needs test="),
        ({"test": LOANS}, "give one"),
        ({"target": "default"}, "did you mean 'defaulted'"),
    ]:
        with pytest.raises(bs.BinsiftError, match=message):
            bs.report(LOANS, **options)


@pytest.mark.sweep
def test_every_kind_of_table_gives_the_same_findings(convert):
    frame = LOANS[:3000].drop("channel", "grade")
    assert told(convert(frame), "defaulted") == told(frame, "defaulted")


def test_dask_and_a_computed_target():
    frame, target = LOANS[:3000]["age", "debt_ratio", "defaulted"], ~pl.col("defaulted")
    assert told(dd.from_pandas(frame.to_pandas(), npartitions=2), target) == told(frame, target)


@pytest.mark.slow
@pytest.mark.parametrize(
    "frame", [two(1, 2), two(1, 1), two(None, None), two(1, 2)[8:14], two(1, 2)["y",]]
)
def test_a_table_with_little_in_it(frame):
    for target in ("y", None):
        made = bs.report(frame, target)
        assert made.findings
        assert "Not shown: " in made.to_html()


@pytest.mark.slow
def test_without_the_models(monkeypatch):
    for module in ("sklearn", "scipy.stats", "scipy.cluster.hierarchy"):
        monkeypatch.setitem(sys.modules, module, None)
    assert bs.report(LOANS, "defaulted").to_html().count("pip install sci") == 2
    with pytest.raises(bs.MissingExtraError):
        bs.report(LOANS, sections="dendrogram")


@pytest.mark.parametrize("name", PUBLIC)
def test_public_tables(data_dir, visit, name):
    target, expected = PUBLIC[name]
    made = bs.report(data_dir / name, target)
    assert expected in " ".join(made.findings)
    page = visit(made.to_html())
    assert page.locator("section").count() == 12
    assert page.locator("details").count() == bs.read(data_dir / name).width - 1
    assert page.evaluate("[...document.images].every(each => each.naturalWidth > 200)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_text_stays_text(visit):
    frame = hostile()
    made = bs.report(frame, "<i>$y$", frame, title="</title><script>alert(1)</script>")
    page = visit(made.to_html())
    assert page.title() == "</title><script>alert(1)</script>"
    assert page.locator("script").count() == 1
    assert page.locator("td b, i, img:not([src^='data:'])").count() == 0
    assert {*NAMES, *LEVELS} <= set(page.locator("td").all_text_contents())
    images = re.findall('base64,(.*?)"', made.to_html())
    drawn = (ElementTree.fromstring(base64.b64decode(each)).itertext() for each in images)
    assert {*NAMES, *LEVELS} <= {text for own in drawn for text in own}


def test_it_works_in_a_notebook(visit):
    made = bs.report(hostile(), "<i>$y$", sections=["ranking", "cards"])
    page = visit(
        f"<!doctype html><meta charset=utf-8><link rel=icon href=data:,>{made._repr_html_()}"
    )
    frame = page.frame_locator("iframe")
    frame.locator("#ranking input").fill("年")
    frame.locator("#ranking a:visible").click()
    assert frame.locator("details:has-text('年齢') table").is_visible()
    assert page.locator("table").count() == 0


def test_every_one_of_3000_columns_can_be_reached(visit):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(3000, 400)), [f"c{n}" for n in range(3000)], orient="col")
    made = bs.report(frame.with_columns(y=pl.col("c7") + rng.normal(size=400) > 0), "y")
    assert "Of 3,000 columns, 1 explains" in made.findings[0]
    page = visit(made.to_html())
    names = page.locator("#ranking tbody td:first-child")
    assert (names.count(), names.first.text_content()) == (3000, "c7")
    page.click("#ranking th:has-text('feature')")
    assert names.all_text_contents() == frame.columns
    for expected in ("ascending", "descending"):
        page.click("#ranking th:has-text('score')")
        assert page.get_attribute("#ranking [aria-sort]", "aria-sort") == expected
    assert names.last.text_content() == "c7"
    page.fill("#cards input", "C12")
    assert page.locator("details:not([hidden])").count() == 111
    page.fill("#ranking input", "c2999")
    page.click("#ranking tr:not([hidden]) a")
    assert page.locator("details[open]:not([hidden]) b").all_text_contents() == ["c2999"]


def test_sentences_do_not_mislead():
    rng = np.random.default_rng(0)
    rare = pl.DataFrame(
        {
            "c": [*"ab"] * 5000 + ["fraud"] * 40,
            "y": [*(rng.random(10_000) < 0.01)] + [np.True_] * 40,
        }
    )
    text = told(rare.cast({"y": bool}), "y")
    assert "as high as 100% for “fraud”" in text
    assert "repeat" not in text

    x, z = rng.normal(size=(2, 5000))
    frame = pl.DataFrame({"x": x, "z": z, "y": x + z > 0, "u": np.abs(x) > 1.5})
    frame = frame.with_columns(
        pl.when(pl.int_range(5000) < 20).then(-999).otherwise(pl.col("x", "z")).name.keep()
    )
    assert "same thing" not in told(frame.drop("u"), "y")
    noisy = frame[20:].select("x", y=pl.col("u") ^ pl.Series(rng.random(4980) < 0.1))
    assert re.search(
        r"thresholds in “x” are -1.\d+ and 1.\d+: .* (89|9\d)% up to .* 1\d% up to",
        told(noisy, "y"),
    )
    low, high = re.search(
        r"is (37.\d+) up to .* (37.\d+) above",
        told(pl.DataFrame({"x": x, "y": 37.77 + (x + z) / 500}), "y"),
    ).groups()
    assert low < high
    assert "explains “z > 0.5”" in told(frame["y", "z"], pl.col("z") > 0.5)
    assert "“z” could not be validated" in told(frame, "y", frame.drop("z"))


def test_options_may_name_the_part_of_a_date():
    loans = bs.datasets.loans(1500).select("debt_ratio", "age", "noise_date", "defaulted")
    made = bs.report(
        loans,
        "defaulted",
        loans,
        exclude="noise_date_weekday",
        nominal="noise_date_month",
        per_column={"noise_date_month": {"bins": [["Jan", "Feb"]]}},
    )
    assert made["ranking"]["noise_date_month"].bins.labels == ["Jan, Feb", "(other)"]
    assert "noise_date_weekday" not in made["ranking"]
    assert "noise_date_month" in made["validation"]
    assert "debt_ratio" in made["effects"].importance["feature"]
    assert "noise_date" in made["associations"].features
