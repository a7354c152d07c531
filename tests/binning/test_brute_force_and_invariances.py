"""The search against brute force, the kernels against naive counting, and invariances."""

import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import binsift as bs
from tests.helpers import (
    assert_expr_matches_table,
    assert_same,
    bin_numbers,
    make_target,
    mixed,
    naive_charge,
    naive_criterion,
    settled,
)

seeds = st.integers(0, 2**32 - 1)
sizes = st.sampled_from([40, 700, 3000, 40_000, 150_000])
kinds = st.sampled_from(["two", "many", "continuous"])
few = settings(max_examples=12)


@settings(max_examples=300)
@given(
    seed=seeds,
    kind=kinds,
    criterion=st.sampled_from(["aic", "bic", "aicc"]),
    search_cost=st.booleans(),
    max_bins=st.sampled_from([1, 2, 3, None]),
    min_bin_size=st.sampled_from([1, 5, 12]),
    missing=st.booleans(),
)
def test_the_search_equals_brute_force(seed, kind, missing, **options):
    rng = np.random.default_rng(seed)
    values, rows = rng.integers(2, 8), rng.integers(12, 90)
    x = rng.integers(values, size=rows)
    y = make_target(rng, 2 * rng.normal(size=values)[x], kind)
    y = y**3 if kind == "continuous" else y
    present = rng.random(rows) < (0.8 if missing else 1)
    gaps = np.unique(x[present])[:-1].tolist()

    def numbers(cuts):
        return np.where(present, np.searchsorted(cuts, x), -1)

    def score(cuts, guard="table"):
        guard, criterion = options["search_cost"] and guard, options["criterion"]
        plain = naive_criterion(
            numbers(cuts), y, classes=kind != "continuous", criterion=criterion, guard=guard
        )
        return plain + naive_charge(len(gaps), len(cuts), guard)

    counts = range(options["max_bins"] or len(gaps) + 1)
    allowed = [
        list(cuts)
        for count in counts
        for cuts in itertools.combinations(gaps, count)
        if not cuts or np.bincount(numbers(cuts)[present]).min() >= options["min_bin_size"]
    ]
    aims = [score(cuts, "search") for cuts in allowed]
    least = min(aims)
    best = next(
        c for c, own in zip(allowed, aims, strict=True) if own <= least + 1e-9 * max(1, abs(least))
    )
    if options["search_cost"]:
        best, least = settled(best, allowed, gaps, score)

    frame = pl.DataFrame({"x": np.where(present, x, np.nan), "y": y})
    summary = bs.target_summary(frame, "y", "x", unit=False, special=[], **options)
    assume(not any("heavy tail" in note for note in summary.notes))
    assert summary.score == pytest.approx(least, rel=1e-8, abs=1e-8)
    assert summary.intervals == best


@pytest.mark.slow
@few
@given(seeds, sizes, kinds)
def test_tables_equal_naive_counting(seed, rows, kind):
    frame = mixed(seed, rows, kind)
    y = frame["y"].to_numpy()
    result = bs.screen(frame, "y")
    for summary in map(result.__getitem__, result):
        assert_expr_matches_table(summary, frame)
        bins = bin_numbers(summary, frame)
        naive = naive_criterion(bins, y, classes=kind != "continuous", criterion=result.criterion)
        assert summary.delta_aic == pytest.approx(naive, rel=1e-9, abs=1e-8)
        if kind != "many":
            means = np.bincount(bins, y) / np.bincount(bins)
            observed, put_out = summary.table[:, 3], summary.table.select("^shrunk_[rm].*$")
            assert observed.to_numpy() == pytest.approx(means)
            put_out = put_out.to_series() if put_out.width else observed
            assert frame.select(summary.bins.expr("mean"))[:, 0].equals(put_out.gather(bins))


@given(st.lists(st.floats() | st.none(), min_size=2, max_size=60), st.data())
def test_any_floats_are_binned_as_the_expression_bins_them(values, data):
    dtype = data.draw(st.sampled_from([pl.Float64, pl.Float32]))
    bins = data.draw(st.sampled_from([None, 3, bs.quantiles(4), [-1e300, 0, 0.1]]))
    frame = pl.DataFrame({"x": pl.Series(values, dtype=dtype), "y": np.arange(len(values)) % 2})
    options = {"search_cost": False, "min_bin_size": 1, "max_candidates": 8, "bins": bins}
    assert_expr_matches_table(bs.target_summary(frame, "y", "x", **options), frame)


@pytest.mark.slow
@few
@given(seeds, sizes, kinds)
def test_row_order_chunks_and_threads_do_not_matter(seed, rows, kind):
    frame = mixed(seed, rows, kind)
    expected = bs.screen(frame, "y", n_jobs=1)
    assert_same(expected, bs.screen(frame.sample(fraction=1, shuffle=True, seed=0), "y"))
    assert_same(expected, bs.screen(frame.sort("step"), "y", n_jobs=5))
    rng = np.random.default_rng(seed)

    def chunked(column):
        edges = [0, *np.sort(rng.integers(rows, size=30)), rows]
        return pl.concat([column[a:b] for a, b in itertools.pairwise(edges)], rechunk=False)

    assert_same(expected, bs.screen(pl.DataFrame(map(chunked, frame)), "y"))


@pytest.mark.sweep
@settings(max_examples=4)
@given(seeds, sizes, kinds)
def test_the_frame_library_does_not_matter(convert, seed, rows, kind):
    frame = mixed(seed, rows, kind)
    assert_same(bs.screen(frame, "y"), bs.screen(convert(frame), "y"))


@few
@given(seeds, sizes, st.sampled_from([30, 1e3, 1e5, 1e9]))
def test_integers_with_nulls_are_binned_alike_as_pandas_floats(seed, rows, scale):
    frame = mixed(seed, rows, "two").select(
        "y",
        x=pl.when("flag").then(pl.col("step") * scale).cast(pl.Int64),
        skewed=pl.when("flag").then((5 * pl.col("step")).exp() % scale).cast(pl.Int64),
    )
    for bins in (None, bs.quantiles(7)):
        assert_same(*(bs.screen(data, "y", bins=bins) for data in (frame, frame.to_pandas())))


@few
@given(seeds, sizes, st.sampled_from([pl.col("y") + 1e9, pl.col("y") * 1e200, pl.col("y") / 1e200]))
def test_the_origin_and_unit_of_the_target_do_not_matter(seed, rows, moved):
    frame = mixed(seed, rows, "continuous")
    assert_same(bs.screen(frame, "y"), bs.screen(frame, moved))


@pytest.mark.slow
@few
@given(seeds, sizes, kinds, st.sampled_from([1e-6, 0.3, 1e9]))
def test_the_scale_of_the_weights_does_not_matter(seed, rows, kind, scale):
    frame, weights = mixed(seed, rows, kind), np.random.default_rng(seed).lognormal(size=rows)
    assert_same(*(bs.screen(frame, "y", weights=w) for w in (weights, scale * weights)))
    assert_same(bs.screen(frame, "y"), bs.screen(frame, "y", weights=np.full(rows, scale)))


@few
@given(seeds, sizes, kinds, st.booleans())
def test_frequency_equals_repeated_rows(seed, rows, kind, weighted):
    rng = np.random.default_rng(seed)
    frame = mixed(seed, rows, kind).with_columns(
        pl.when(pl.Series(rng.random(rows) < 0.95)).then("y"), w=rng.lognormal(size=rows)
    )
    times, options = rng.integers(4, size=rows), {"weights": "w" if weighted else None}
    counted = bs.screen(frame, "y", frequency=times, **options)
    repeated = bs.screen(frame[np.repeat(np.arange(rows), times)], "y", unit=False, **options)
    assert_same(counted, repeated)
    assert (counted.n_effective, counted.n_dropped) == (repeated.n_effective, repeated.n_dropped)
