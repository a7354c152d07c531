"""Small tables, naive references and comparisons that several test files use."""

import itertools
import math
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import binsift as bs

ROOT = Path(__file__).resolve().parents[1]
Y = [1] * 10 + [0] * 40 + [1] * 40 + [0] * 10


def two(a, b, dtype=None):
    """50 rows of a with 10 events, then 50 of b with 40."""
    return pl.DataFrame({"x": pl.Series([a] * 50 + [b] * 50, dtype=dtype), "y": Y})


def streamed(frame):
    """A query that is opaque to Polars, so that its rows have to be read in each pass."""
    return frame.lazy().map_batches(lambda rows: rows, streamable=True, projection_pushdown=True)


def assert_standard(summary):
    table = summary.table
    assert table["count"].to_list() == [50, 50]
    assert table["event_rate"].to_list() == pytest.approx([0.2, 0.8])
    assert table["woe"].to_list() == pytest.approx([1.386294, -1.386294], abs=1e-6)
    assert summary.iv == pytest.approx(1.663553, abs=1e-6)
    assert summary.delta_aic == pytest.approx(-36.548951, abs=1e-6)


def bin_numbers(summary, frame):
    return frame.select(summary.bins.expr("index")).to_series().to_numpy()


def assert_expr_matches_table(summary, frame):
    table, index = summary.table, bin_numbers(summary, frame)
    assert np.bincount(index, minlength=table.height).tolist() == table["count"].to_list()
    labels = frame.select(summary.bins.expr()).to_series()
    assert labels.to_list() == table["bin"].gather(index).to_list()


def assert_same(first, second, *, counts=True):
    """Two screenings have the same ranking and bins, and scores equal to 1e-9."""
    assert list(first) == list(second)
    for name in first:
        a, b = first[name], second[name]
        assert a.bins.labels == b.bins.labels
        assert a.bins.levels == b.bins.levels
        assert not counts or a.table["count"].to_list() == b.table["count"].to_list()
        assert (a.score, a.delta_aic) == pytest.approx((b.score, b.delta_aic), rel=1e-9, abs=1e-9)


def spread_factor(group, y, guard):
    """What a bin of a continuous target counts for in a "search", in a "table", or unguarded."""
    rows, variance = len(group), max(group.var(), 1e-300)
    factor = min(1, 2 * y.var() / variance) * (rows >= 5) if guard else 1
    if guard != "table":
        return factor
    welch, ratio = (
        1.25 * y.var() * (1 - 4 / rows) / variance,
        (group.mean() - y.mean()) ** 2 / variance,
    )
    return min(factor, welch * (math.log1p(ratio) / ratio if variance > 1.25 * y.var() else 1))


def naive_criterion(bins, y, *, classes, criterion, guard=None):
    """The figure of docs/method.md for a bin number a row, straight from its definition."""
    n, groups = len(y), [y[bins == number] for number in np.unique(bins)]
    is_table, left_out = guard == "table", 0
    if len(groups) == 1:
        return 0.0
    if is_table:
        sizes = np.unique(y, return_counts=True)[1]
        price = (len(sizes) - 1) * (math.log(n) if criterion == "bic" else 2)
        fewest = price / (2 * math.log(n / sizes.min())) if classes else 4
        groups = [group for group in groups if len(group) > fewest]
        left_out = 1 - sum(map(len, groups)) / n
        if not groups:
            return 0.0
    if classes:
        shares = {value: np.mean(y == value) for value in np.unique(y)}
        cells = [(np.sum(g == v), len(g) * share) for g in groups for v, share in shares.items()]
        fit = -2 * sum(count * math.log(count / expected) for count, expected in cells if count)
        model, null = (len(groups) + left_out) * (len(shares) - 1), len(shares) - 1
    else:
        weights = np.array([len(group) * spread_factor(group, y, guard) for group in groups])
        means = np.array([group.mean() for group in groups])
        center = np.average(means, weights=weights) if is_table else y.mean()
        fit = n * math.log(max(1 - weights @ (means - center) ** 2 / (n * y.var()), 1e-12))
        model, null = len(groups) + 1 + left_out, 2
    if criterion == "aicc" and n <= model + 1:
        return math.inf

    def penalty(q):
        small_sample = 2 * q * (q + 1) / (n - q - 1) if criterion == "aicc" else 0
        return q * math.log(n) if criterion == "bic" else 2 * q + small_sample

    return fit + penalty(model) - penalty(null)


def naive_charge(candidates, cuts, guard):
    """The cost of choosing so many cuts among under 20 candidates, in a "search" or a "table"."""
    if guard == "search" and cuts:
        return 2 * math.log(candidates * min(10, 2 * candidates - 1) ** (cuts - 1))
    return 2 * math.log(math.comb(candidates, cuts)) if guard else 0


def settled(best, allowed, apart, score):
    """The cuts and the score that follow from the `best` of a search: the score may undo it, and
    may prefer each value `apart`, if that is among the cuts `allowed`."""
    if [] in allowed and -6 <= score(best) > score([]) + 1e-9:
        best = []
    if apart not in allowed:
        return best, score(best)
    return apart if score(apart) < -6 <= score(best) else best, min(score(best), score(apart))


def make_target(rng, signal, kind):
    y = signal + rng.normal(size=len(signal))
    # On this grid a shift by 1e9 is exact.
    continuous = np.round(y * 1024) / 1024
    ranks = np.argsort(np.argsort(y))
    return {"two": ranks * 2 // len(y), "many": ranks * 4 // len(y), "continuous": continuous}[kind]


def mixed(seed, rows, kind):
    """Columns that take each path through the core, all related to the target."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=rows)

    def near():
        return z + rng.normal(size=rows)

    def some(share):
        return rng.random(rows) < share

    columns = {
        "step": z,
        "nan": np.where(some(0.2), np.nan, np.exp(3 * near())),
        "imputed": np.where(some(0.3), 0.3183, near()),
        "zeros": np.where(some(0.8), 0, near()).astype(np.float32),
        "cents": np.round(np.exp(1.5 * near() - 1), 2),
        "cluster": np.where(some(0.01), 2e9, 1.7e9 + near()),
        "integer": (near() * 1e4).astype(np.int64),
        "time": (1.7e15 + near() * 1e12).astype("datetime64[us]"),
        "flag": near() > 0,
        "few": pl.Series(np.round(near())).cast(pl.String),
        "levels": pl.Series(np.round(near() * 900)).cast(pl.String) + " of a longer name",
        "category": pl.Series(np.round(near() * 9)).cast(pl.String).cast(pl.Categorical),
    }
    frame = pl.DataFrame(columns | {"y": make_target(rng, 4.0 * (z > 0.4321), kind)})
    return frame.with_columns(pl.when(pl.Series(some(0.9))).then(pl.col("few", "levels", "time")))


def with_roles(frame):
    """Adds weights, frequencies and a text target. All have rows that are left out."""
    rng = np.random.default_rng(0)
    rows, y = frame.height, pl.when(pl.Series(rng.random(frame.height) < 0.95)).then("y")
    return frame.with_columns(
        y,
        w=np.sort(rng.lognormal(size=rows) * (rng.random(rows) < 0.8)),
        f=rng.integers(4, size=rows),
        label=pl.when(y > 2).then(pl.lit("high")).when(y <= 2).then(pl.lit("low")),
    )


def assert_same_binner(first, second):
    assert_frame_equal(first.summary(), second.summary(), rel_tol=1e-9, abs_tol=1e-12)
    assert (first.selected_, first.n_effective_) == (second.selected_, second.n_effective_)


def noise(rng, rows, columns):
    """Unrelated numbers, flags, text and counts with gaps, in turn. A name starts with its kind."""
    letters = pl.Series(list("abcdefghijklmn"))
    kinds = {
        "number": lambda _: rng.normal(size=rows),
        "flag": lambda _: rng.integers(2, size=rows),
        "text": lambda index: letters.gather(rng.integers(2 + index % 12, size=rows)),
        "count": lambda _: np.where(rng.random(rows) < 0.1, np.nan, rng.poisson(2, rows)),
    }
    turns = zip(range(columns), itertools.cycle(kinds))
    return pl.DataFrame({f"{kind} {index}": kinds[kind](index) for index, kind in turns})


def logistic(rng, log_odds):
    return rng.logistic(size=len(log_odds)) < log_odds


def cell_numbers(frame, *bins):
    """A number for each row's cell in the joint table of these `Bins`."""
    places = np.column_stack([frame.select(own.expr("index")).to_series() for own in bins])
    return np.unique(places, axis=0, return_inverse=True)[1].ravel()


def tables_beyond_one_column(data, test, unit=None, **options):
    """The tables of each analysis of several columns, for frames of `mixed` with roles."""
    options = {"exclude": ["w", "f", "label"], **options}
    given = bs.screen(data, "y", given=["imputed", "flag"], unit="integer", **options)
    sets = bs.best_subsets(data, "y", unit="distinct_rows", **options)
    pairs = bs.interactions(data, "y", unit=unit, **options)
    held = bs.validate(data, test, "y", prediction="step", unit=unit, **options)
    periods = bs.validate(data, target="y", by=pl.col("cents") > 0.1, unit="integer", **options)
    return [
        *(given.ranking, given["step"].table, given["step"].within),
        *(sets.ranking, sets[next(iter(sets))].table, pairs.ranking, pairs["step", "few"].table),
        *(held.summary, held.table, periods.summary, periods.table),
    ]


def assert_same_tables(first, second):
    for a, b in zip(first, second, strict=True):
        assert_frame_equal(a, b, rel_tol=1e-7, abs_tol=1e-7)


def letters(codes):
    return pl.Series(codes).cast(pl.String) + "x"


def gaps(frame, *names, where):
    """The same frame, with nulls in these columns where a mask holds."""
    return frame.with_columns(pl.when(~pl.Series(where)).then(pl.col(*names)))


def view_tables(data, unit=None, **options):
    """The tables of each view without a target."""
    described, tree = bs.describe(data, **options), bs.dendrogram(data, **options)
    measured, groups = bs.associations(data, **options), bs.segments(data, 3, **options)
    scored = bs.associations(data, measure="score", unit=unit, **options)
    return [
        *(described.table, described.times, pl.DataFrame([described.repeated_share])),
        *(measured.matrix, measured.pairs, measured.skipped, scored.matrix),
        *(bs.lifts(data, **options).table, tree.items, pl.DataFrame(tree.linkage)),
        *(groups.frequencies, groups.sizes, pl.DataFrame([groups.stability])),
    ]


def require(condition, otherwise):
    """Skips a test that the machine is not set up for, but never in CI."""
    if not condition:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(otherwise)


NAMES = ["<b>x</b>", "$x^2$", "年齢", "_a & b"]
LEVELS = ["</script>", "$\\frac$", "東京", '_"><img src=x>', "=1+1"]


def hostile(rows=600):
    """Names and levels that a page, a figure or a spreadsheet could take for code. All matter."""
    rng = np.random.default_rng(0)
    level, x = rng.integers(5, size=rows), rng.normal(size=(2, rows))
    y = level + x.sum(0) + rng.normal(size=rows) > 2
    columns = [np.array(LEVELS)[level], x[0], x[1], np.array(LEVELS)[(level + y) % 5]]
    return pl.DataFrame(
        dict(zip(NAMES, columns, strict=True)) | {"<i>$y$": np.array(LEVELS)[3 * y]}
    )


def grouped(kind, rows=4000):
    """A frame of `mixed` with a column `g` of three groups."""
    frame = mixed(7, rows, kind)
    return frame.with_columns(g=np.random.default_rng(0).choice(["n", "s", "e"], rows))


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux does it")


def run_script(script):
    """Run a script in a new Python process, and return what it prints."""
    command = [sys.executable, "-c", textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def stable_id(value):
    """Return a parameter as text, without the addresses that would differ between workers."""
    return re.sub(r" at 0x\w+", "", str(value))


def visits(zone=None, rows=6000, seed=0):
    """The event is likelier at weekends, in December and before six, by the local clock."""
    rng = np.random.default_rng(seed)
    at = pl.Series("at", rng.integers(-3e14, 3e14, rows)).cast(pl.Datetime("us", zone))
    odds = -2 + 1.5 * (at.dt.weekday() > 5) + 2.0 * (at.dt.month() == 12) + 1.5 * (at.dt.hour() < 6)
    y = rng.random(rows) < 1 / (1 + np.exp(-odds.to_numpy()))
    return pl.DataFrame({"at": at.scatter(range(20), None), "x": rng.random(rows), "y": y})
