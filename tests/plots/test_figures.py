"""Figures show the right numbers, fit their labels, and leave text and settings alone."""

import datetime as dt
import json
import subprocess
import sys
from decimal import Decimal
from itertools import combinations

import dask.dataframe as dd
import matplotlib
import numpy as np
import plotly.graph_objects as go
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.text import Text
from scipy import stats

import binsift as bs
from binsift.plots import fonts
from tests.helpers import LEVELS, NAMES, hostile, require, two

pytestmark = pytest.mark.usefixtures("_closing_figures")
LOANS = bs.datasets.loans(6000).with_columns(bad=pl.col("defaulted").cast(pl.Int8))
KINDS = ("stacked", "mosaic", "violin", "box", "hist", "density")


def texts(drawn):
    """All that are seen, once the figure has been rendered."""
    figure = drawn.figure
    figure.canvas.draw()
    unseen = set()
    for axes in figure.findobj(Axes):
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = axis.majorTicks + axis.minorTicks
            shown = [t for t in axis.get_major_ticks() if low <= t.get_loc() <= high]
            is_on = axes.axison and axis.get_visible()
            unseen |= {e for t in ticks if not (is_on and t in shown) for e in (t.label1, t.label2)}
    return [t for t in figure.findobj(Text) if t.get_visible() and t.get_text() and t not in unseen]


def assert_readable(drawn):
    own = texts(drawn)
    boxes = [Text.get_window_extent(each) for each in own]
    frame = drawn.figure.bbox.padded(1)
    for text, box in zip(own, boxes, strict=True):
        assert frame.contains(*box.min), text
        assert frame.contains(*box.max), text
    level = [
        (t, b.padded(-1.5)) for t, b in zip(own, boxes, strict=True) if not t.get_rotation() % 90
    ]
    for (a, first), (b, second) in combinations(level, 2):
        assert not first.overlaps(second), (a, b)
    pyplot.close(drawn.figure)
    return [each.get_text() for each in own]


def traces(*arguments, **options):
    return bs.plot_target(*arguments, backend="plotly", **options).data


@pytest.mark.parametrize(
    ("target", "column", "kind", "twin"),
    [
        ("bad", "purpose", "stacked", "stacked"),
        ("bad", "branch", "mosaic", "mosaic"),
        ("bad", "age", "violin", "box"),
        ("defaulted", "age", "hist", "hist"),
        ("income", "grade", "box", "box"),
        ("income", "age", "density", "density"),
    ],
)
def test_auto(target, column, kind, twin):
    call = LOANS.with_columns(branch=pl.col("noise_branch").str.slice(-1)), target, column
    auto, named = (bs.plot_target(*call, own).figure.canvas for own in ("auto", kind))
    assert auto.print_to_buffer() == named.print_to_buffer()
    assert traces(*call) == traces(*call, twin)


def test_stacked_bars_hold_the_shares():
    event, _, other, _ = traces(two("a", "b"), "y", "x")
    assert (event.y, other.y, other.base) == ((0.2, 0.8), (0.8, 0.2), (0.2, 0.8))
    bars = bs.plot_target(two("a", "b"), "y", "x").patches
    assert [bar.get_height() for bar in bars] == pytest.approx([0.2, 0.8, 0.8, 0.2])
    assert traces(two("a", "b")[20:], "y", "x", "mosaic")[0].width == (3 / 8, 5 / 8)


@pytest.mark.parametrize("column", ["income", "age", "noise_count", "zeros"])
def test_boxes_hold_the_quantiles(convert, column):
    frame = LOANS.with_columns(zeros=(pl.col("noise_number") - 0.5).clip(0))
    for box, rows in zip(
        traces(convert(frame), "bad", column), frame.sort("bad").partition_by("bad"), strict=True
    ):
        values = rows[column].drop_nulls().to_numpy()
        found = [box[name][0] for name in ("lowerfence", "q1", "median", "q3", "upperfence")]
        for share, value in zip((0.05, 0.25, 0.5, 0.75, 0.95), found, strict=True):
            assert (values < value).mean() - 0.005 <= share <= (values <= value).mean() + 0.005


def test_histograms_and_densities_hold_the_counts():
    bars = traces(LOANS, "defaulted", "debt_ratio")[1]
    edges = np.append(np.array(bars.x) - bars.width[0] / 2, LOANS["debt_ratio"].max())
    values = LOANS.filter("defaulted")["debt_ratio"]
    assert bars.y == pytest.approx(np.histogram(values, edges)[0] / len(values))

    heat, means = traces(LOANS, "debt_ratio", "age", bins=[40])
    counts = np.histogram2d(LOANS["debt_ratio"], LOANS["age"], [heat.y, heat.x])[0]
    assert np.nan_to_num(np.array(heat.z, float)) == pytest.approx(counts / LOANS.height)
    assert means.y[0] == pytest.approx(LOANS.filter(pl.col("age") <= 40)["debt_ratio"].mean())


def test_weights_dropped_rows_and_dask():
    times = pl.col("noise_count")
    frame = LOANS.select("age", times, y=pl.when(pl.col("age") != 30).then("defaulted"))
    repeated = (
        frame.drop_nulls()
        .select(pl.col("age", "y").repeat_by(times).explode(empty_as_null=False))
        .drop_nulls()
    )
    expected = traces(repeated, "y", "age")[1].y
    parts = dd.from_pandas(frame.to_pandas().astype({"y": "boolean"}), npartitions=3)
    for data, role in ((frame, "frequency"), (frame, "weights"), (parts, "frequency")):
        assert traces(data, "y", "age", **{role: "noise_count"})[1].y == pytest.approx(expected)


def test_cuts_are_marked():
    cuts = bs.target_summary(LOANS, "bad", "debt_ratio").intervals
    lines = bs.plot_target(LOANS, "bad", "debt_ratio", "hist").lines
    assert [line.get_xdata()[0] for line in lines] == cuts != []
    shapes = bs.plot_target(LOANS, "bad", "debt_ratio", backend="plotly").layout.shapes
    assert [shape.x0 for shape in shapes] == cuts


def test_a_summary_has_its_intervals_and_its_overall_rate():
    figure = json.loads(
        json.dumps(bs.target_summary(two(1, 2), "y", "x").to_plotly_json(), allow_nan=False)
    )
    bars, _, points = go.Figure(figure).data
    interval = stats.binomtest(10, 50).proportion_ci(method="wilson")
    assert (bars.y, points.y, figure["layout"]["shapes"][0]["y0"]) == ((50, 50), (0.2, 0.8), 0.5)
    assert (0.2 - points.error_y.arrayminus[0], 0.2 + points.error_y.array[0]) == pytest.approx(
        interval
    )

    points = bs.target_summary(LOANS, "debt_ratio", "secured", given="grade").to_plotly_json()[
        "data"
    ][-1]
    values = LOANS.filter(~pl.col("secured"))["debt_ratio"]
    high = stats.ttest_1samp(values, 0).confidence_interval().high
    assert points["y"][0] + points["error_y"]["array"][0] == pytest.approx(high)


def test_residuals_beyond_two_are_marked_and_crosstabs_end_with_all_rows():
    frame = pl.concat(
        [two("a", "b"), pl.DataFrame({"x": ["c"] * 2, "y": [0, 1]})], how="vertical_relaxed"
    )
    cells = bs.target_summary(frame, "y", "x").plot(kind="residuals").texts
    assert [own.get_text() for own in cells[:6]] == [
        "+3.0*",
        "-3.0*",
        "-3.0*",
        "+3.0*",
        "+0.0",
        "+0.0",
    ]
    (ax,) = bs.plot_crosstabs(two("a", "b"), "y").axes
    assert ax.images[0].get_array().tolist() == [[0.8, 0.2], [0.2, 0.8], [0.5, 0.5]]
    assert [own.get_text() for own in ax.get_yticklabels()] == ["a", "b", "overall"]
    titles = [
        ax.get_title() for ax in bs.plot_crosstabs(LOANS.drop("bad"), "defaulted", top=3).axes
    ]
    assert titles == bs.screen(LOANS.drop("bad"), "defaulted").ranking["feature"][:3].to_list()


def every_figure(frame, y, a, b):
    """`a` is a column of levels, and `b` one of numbers."""
    screening, half = bs.screen(frame, y), frame.height // 2
    validation, effects = (
        bs.validate(frame[:half], frame[half:], y),
        bs.effects(frame, y, sample=300),
    )
    periods = bs.validate(frame, target=y, by=(pl.int_range(frame.height) % 3).alias("part"))
    sets, pairs = bs.best_subsets(frame, y), bs.interactions(frame, y)
    views = (bs.describe, bs.associations, bs.lifts, bs.dendrogram, bs.segments)
    results = [screening, screening[a], screening[b], screening[b].bins, validation, periods]
    results += [sets, pairs, pairs[a, b], sets[next(iter(sets))], effects]
    results += [bs.screen(frame, y, by=a), bs.associations(frame, measure="score")]
    yield from (result.plot() for result in (*results, *(view(frame) for view in views)))
    yield from (result.plot(name) for result in (validation, periods, effects) for name in (a, b))
    yield effects.plot(kind="ale")
    yield bs.plot_crosstabs(frame, y, top=6)
    yield from (bs.plot_target(frame, y, name) for name in (a, b))
    if screening.task == "classification":
        yield from (screening[a].plot(kind=kind) for kind in ("woe", "residuals"))


@pytest.mark.slow
@pytest.mark.parametrize("target", ["defaulted", "grade", "debt_ratio"])
def test_no_label_is_clipped_or_covered(target):
    frame = LOANS.drop("bad", "noise_branch", "noise_number").rename(
        {"age": "a rather long name " * 5}
    )
    settings = dict(matplotlib.rcParams)
    for drawn in every_figure(frame, target, "purpose", "a rather long name " * 5):
        assert len(assert_readable(drawn)) >= 2
    assert dict(matplotlib.rcParams) == settings


def test_names_and_levels_stay_text():
    require(fonts.as_text("年")["fontfamily"][1:], "no font has Japanese letters")
    frame, y = hostile(), "<i>$y$"
    seen = {text for own in every_figure(frame, y, *NAMES[:2]) for text in assert_readable(own)}
    assert {*NAMES, *LEVELS} <= seen
    layout = bs.plot_target(frame, y, NAMES[0], backend="plotly").layout
    assert layout.xaxis.title.text == "&lt;b&gt;x&lt;/b&gt;"
    assert "&#36;\\frac&#36;" in layout.xaxis.ticktext


@pytest.mark.slow
@pytest.mark.parametrize(
    "values",
    [
        (1e-9, 2e-9),
        (2**53, 2**53 + 1),
        (1.0, np.inf),
        (-np.inf, np.inf),
        (-1e308, 1e308),
        (5.5, 5.5),
        (1.0, None),
        (None, None),
        (True, None),
        (Decimal("1.25"), Decimal("2.5")),
        (dt.date(2020, 1, 1), dt.date(2020, 1, 2)),
        (dt.date(1, 1, 1), dt.date(9999, 12, 31)),
        (dt.datetime(2020, 1, 1, 1, tzinfo=dt.UTC), dt.datetime(2020, 1, 1, 2, tzinfo=dt.UTC)),
        (dt.time(1), dt.time(13)),
        (dt.timedelta(0), dt.timedelta(days=9)),
        ("", "a\nb"),
    ],
    ids=str,
)
def test_awkward_columns(values):
    frame = two(*values).with_columns(z=pl.int_range(100) / 7)
    drawn = [bs.describe(frame).plot(), bs.target_summary(frame, "y", "x").plot()]
    for target, kind in [(target, kind) for target in "yz" for kind in KINDS]:
        try:
            drawn.append(bs.plot_target(frame, target, "x", kind))
        except bs.OptionError:
            continue
        assert traces(frame, target, "x", kind)
    assert len(drawn) >= 7
    for each in drawn:
        assert_readable(each)


def test_a_stray_value_does_not_squeeze_the_rest():
    frame = LOANS.with_columns(LOANS["debt_ratio"].clone().scatter(0, 1e15))
    ax = bs.plot_target(frame, "defaulted", "debt_ratio")
    assert ax.get_xlim()[1] < 2
    assert any("0.02% beyond" in text for text in assert_readable(ax))


@pytest.mark.slow
def test_many_classes_and_bins():
    frame = LOANS.select("age", "purpose", y="noise_branch")
    summary = bs.target_summary(frame, "y", "age", bins=60)
    drawn = [summary.plot(), summary.plot(kind="residuals"), bs.plot_crosstabs(frame, "y")]
    drawn += [bs.plot_target(frame, "y", "age", kind, bins=60) for kind in KINDS[:5]]
    for each in drawn:
        assert any("classes" in text for text in assert_readable(each))


def test_given_axes():
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(14, 5))
    result, place = bs.screen(LOANS, "defaulted"), left.get_position().bounds
    assert result.plot(left) is left
    assert len(left.patches) == len(result)
    assert bs.plot_crosstabs(LOANS, "defaulted", top=2, ax=right) is figure
    assert all(own.get_position().x0 >= right.get_position().x0 for own in figure.axes[2:])
    assert (left.get_position().bounds, len(figure.axes)) == (place, 4)
    assert pyplot.get_fignums() == [figure.number]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bs.plot_target(LOANS, "bad", "age", "pie"), "kind must be one of"),
        (lambda: bs.plot_target(LOANS, "bad", "grade", "violin"), "column 'grade' has none"),
        (lambda: bs.plot_target(LOANS, "bad", "age", "density"), "continuous target"),
        (lambda: bs.plot_target(LOANS, "income", "age", "mosaic"), "target_bins="),
        (lambda: bs.plot_target(LOANS, "bad", "agee"), "did you mean 'age'"),
        (lambda: bs.screen(LOANS, "bad").plot("age"), "one matplotlib Axes"),
        (lambda: bs.screen(LOANS, "income")["age"].plot(kind="woe"), "needs classes"),
        (lambda: bs.describe(LOANS).plot("agee"), "did you mean 'age'"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(bs.BinsiftError, match=message):
        call()


def test_without_the_extras():
    script = """
import sys
sys.modules["matplotlib"] = sys.modules["plotly"] = None
import binsift as bs
loans = bs.datasets.loans(100)
summary = bs.target_summary(loans, "defaulted", "age")
print(len(summary.to_plotly_json()))
twin = lambda: bs.plot_target(loans, "defaulted", "age", backend="plotly")
for call in (summary.plot, lambda: bs.report(loans), twin):
    try:
        call()
    except bs.MissingExtraError as error:
        print(str(error).split()[-1])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert printed == ["2", "matplotlib", "matplotlib", "plotly"]


@pytest.mark.sweep
def test_special_codes_stay_off_the_axis(convert):
    frame = LOANS.with_columns(LOANS["age"].clone().scatter(range(600), -999))
    for target in ("bad", "debt_ratio"):
        ax = bs.plot_target(convert(frame), target, "age", special=[-999])
        assert ax.get_xlim()[0] > 0
        assert any("10% special codes" in text for text in assert_readable(ax))


def test_in_a_mosaic_the_wider_bar_keeps_its_name():
    sizes = {"a": 5000, "b": 6, "c": 60, "d": 5000}
    frame = pl.DataFrame({"x": np.repeat(list(sizes), list(sizes.values()))})
    ax = bs.plot_target(frame, pl.int_range(frame.height) % 2, "x", "mosaic")
    assert [own.get_text() for own in ax.get_xticklabels()] == ["a", "c", "d"]


def test_a_dark_figure_gets_light_text():
    with pyplot.style.context("dark_background"):
        ax = bs.screen(LOANS, "bad").plot(pyplot.subplots()[1])
    assert {ax.title.get_color(), ax.get_yticklabels()[0].get_color()} == {"#EEEEEE"}
