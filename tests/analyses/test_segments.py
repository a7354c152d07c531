"""`segments`: planted groups, and every figure against its definition."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score, silhouette_score

import binsift as bs
from tests.helpers import gaps, letters, noise, streamed


def planted(rows, k, seed=0, columns=12, fidelity=0.7):
    rng = np.random.default_rng(seed)
    truth, modes = rng.integers(k, size=rows), rng.integers(6, size=(columns, k))
    strays = rng.integers(6, size=(columns, rows))
    codes = np.where(rng.random((columns, rows)) < fidelity, modes[:, truth], strays)
    return pl.DataFrame({f"c{n}": letters(own) for n, own in enumerate(codes)}), truth, modes


def modes_of(result, frame):
    """A row a segment, in the frame's order of columns."""
    profile = {name: modes for name, _, *modes in result.profile.rows()}
    return np.array([profile[name] for name in frame.columns]).T


@pytest.mark.parametrize(("rows", "k"), [(300, 2), (3000, 5), (5000, 12), (120_000, 5)])
def test_planted_segments_are_recovered(rows, k):
    frame, truth, modes = planted(rows, k)
    result = bs.segments(frame, k)
    assert sorted(modes_of(result, frame).tolist()) == sorted(
        [f"{m}x" for m in own] for own in modes.T
    )
    assert adjusted_rand_score(truth, result.predict(frame)) > 0.9
    assert result.stability > 0.85
    assert not result.frequencies["weak"].any()


@pytest.mark.sweep
@pytest.mark.parametrize(("rows", "columns", "k"), [(900, 8, 4), (400, 300, 9), (60_000, 14, 3)])
def test_figures_follow_their_definitions(rows, columns, k):
    frame, *_ = planted(rows, 3, columns=columns, fidelity=0.3)
    result = bs.segments(frame, k)
    values, modes, found = (
        frame.to_numpy(),
        modes_of(result, frame),
        result.predict(frame).to_numpy(),
    )
    distances = (values[:, None] != modes).sum(2)
    assert found.tolist() == distances.argmin(1).tolist()
    assert result.cost == distances.min(1).sum()
    assert result.sizes["count"].to_list() == sorted(np.bincount(found), reverse=True)
    for name, segment, mode, share, overall, weak in result.frequencies.head(40).rows():
        own = frame[name].filter(found == segment)
        assert share == (own == mode).mean() == own.value_counts()["count"].max() / len(own)
        assert (overall, weak) == ((frame[name] == mode).mean(), share < 0.5)
    different = [len(set(own[2:])) for own in result.profile.rows()]
    assert result.profile["n_modes"].to_list() == different == sorted(different, reverse=True)
    if rows < 1000:
        codes = frame.select(pl.all().rank("dense")).to_numpy()
        assert result.silhouette == pytest.approx(silhouette_score(codes, found, metric="hamming"))


def test_no_single_change_of_a_mode_lowers_the_cost():
    frame, *_ = planted(500, 3, columns=5, fidelity=0.2)
    result = bs.segments(frame, 4, restarts=1)
    values, modes = frame.to_numpy(), modes_of(result, frame)
    for place in np.ndindex(modes.shape):
        for level in np.unique(values):
            changed = modes.copy()
            changed[place] = level
            assert (values[:, None] != changed).sum(2).min(1).sum() >= result.cost


def test_noise_is_unstable_and_seeded():
    frame = noise(np.random.default_rng(0), 3000, 12)
    first, again, other = (bs.segments(frame, seed=seed) for seed in (0, 0, 1))
    assert first.stability < 0.3
    assert first.silhouette < 0.15
    assert first.to_dict() == again.to_dict() != other.to_dict()
    assert bs.segments(frame, restarts=1).cost >= first.cost
    assert (bs.segments(frame, 1).silhouette, bs.segments(frame, restarts=1).stability) == (
        None,
        None,
    )


def test_numbers_are_labelled_with_rank_and_range():
    frame = pl.DataFrame({"x": np.arange(1.0, 101), "y": np.arange(100) // 20})
    assert sorted(bs.segments(frame).profile.filter(feature="x").row(0)[2:]) == [
        *("Q1/5 (-inf, 20]", "Q2/5 (20, 40]", "Q3/5 (40, 60]", "Q4/5 (60, 80]", "Q5/5 (80, inf)")
    ]


def test_gaps_make_no_segment():
    frame, truth, _ = planted(6000, 3, columns=24, fidelity=0.9)
    rng = np.random.default_rng(0)
    frame = gaps(frame, *frame.columns[:16], where=rng.random(6000) < 0.6)
    frame = gaps(
        frame.with_columns(sparse=rng.normal(size=6000)), "sparse", where=rng.random(6000) < 0.97
    )
    result = bs.segments(frame, 3)
    assert adjusted_rand_score(truth, result.predict(frame)) > 0.95
    assert result.profile.filter(feature="sparse").row(0)[1:] == (1, *["(missing)"] * 3)


def test_where_profiles_one_group_with_shared_traits_first(adult):
    rich = pl.col("income") == ">50K"
    result = bs.segments(adult, 3, where=rich)
    assert result.n_rows == adult.filter(rich).height
    assert result.profile["n_modes"].is_sorted()
    assert result.profile.row(0) == ("marital-status", 1, *["Married-civ-spouse"] * 3)
    assert result.skipped.rows() == [("income", "it is used as where=")]
    assert (
        np.bincount(result.predict(adult.filter(rich))).tolist() == result.sizes["count"].to_list()
    )


def test_where_takes_the_top_of_a_number_with_the_bins_of_all_rows(diamonds, convert):
    result = bs.segments(
        convert(diamonds), 2, where=pl.col("price") > pl.col("price").quantile(0.8)
    )
    assert result.n_rows == pytest.approx(diamonds.height / 5, abs=10)
    assert result.profile.filter(feature="carat")["segment_0"].item().startswith("Q5/5")


def test_predict_takes_other_rows(convert, batch_size):
    frame, *_ = planted(1000, 3)
    result, expected = bs.segments(frame, 3), bs.segments(frame, 3).predict(frame)
    batch_size(300)
    other = frame.select(pl.all().cast(pl.Categorical), extra=1)[:, ::-1]
    assert result.predict(convert(other)).equals(expected)
    assert result.predict(convert(frame.clear())).is_empty()
    blank, new = (frame.with_columns(c0=pl.lit(value, pl.String)) for value in (None, "new"))
    assert result.predict(blank).equals(result.predict(new))
    with pytest.raises(bs.ColumnNotFoundError, match="'c3'"):
        result.predict(frame.drop("c3"))


def test_row_order_and_batches_do_not_matter_beyond_the_rows_of_the_starts(batch_size):
    frame = noise(np.random.default_rng(0), 80_000, 12)
    batch_size(30_000)
    first, second = bs.segments(frame, n_jobs=1), bs.segments(streamed(frame.reverse()))
    assert_frame_equal(first.frequencies, second.frequencies)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": 5}, bs.DataError, "too little in their bins for 5 segments; try k=4"),
        ({"k": 0}, bs.OptionError, "k must be"),
        ({"k": 2, "where": pl.col("a") == "z"}, bs.DataError, "holds in no row"),
        ({"k": 2, "where": "a"}, bs.UnsupportedTypeError, "True or False"),
        ({"k": 2, "where": pl.col("z") > 1}, bs.ColumnNotFoundError, "'z'"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        bs.segments(pl.DataFrame({"a": list("xxyy") * 9, "b": list("uvuv") * 9}), **options)


@pytest.mark.parametrize("seed", range(5))
def test_columns_that_are_mostly_missing_together_hide_no_segment(seed):
    rng = np.random.default_rng(seed)
    absent, truth = rng.random(5000) < 0.8, rng.integers(3, size=5000)
    sparse = {f"n{n}": np.where(absent, np.nan, rng.normal(size=5000)) for n in range(15)}
    noisy = (np.where(rng.random(5000) < 0.85, truth, rng.integers(3, size=5000)) for _ in range(5))
    frame = pl.DataFrame(sparse | {f"c{n}": own.astype(str) for n, own in enumerate(noisy)})
    assert adjusted_rand_score(truth, bs.segments(frame, k=3).predict(frame)) > 0.8
