"""Discretizer: bins by frequency."""

import math

import numpy as np
import polars as pl
import pytest

import binsift as bs


def levels(**counts):
    """So many rows of each level, of which so many are events."""
    rows = [(x, row < events) for x, (size, events) in counts.items() for row in range(size)]
    return pl.DataFrame(rows, ["x", "y"], orient="row")


def table(discretizer, frame, y="y"):
    fitted = discretizer.fit(frame if y else frame.drop("y"), y)
    return fitted.summary()["bin", "count"].rows()


def wilson_upper(count, rows, z):
    share = count / rows
    spread = z * math.sqrt(share * (1 - share) / rows + z * z / (4 * rows * rows))
    return (share + z * z / (2 * rows) + spread) / (1 + z * z / rows)


def naive_counts(x, q):
    """The rows in each bin before merging, from a sort."""
    values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    frequent, found = values[counts > len(x) / q], []
    for low, high in zip([-np.inf, *frequent], [*frequent, np.inf], strict=True):
        gap = x[(low < x) & (x < high)]
        if len(gap):
            bins = max(1, math.floor(len(gap) * q / len(x) + 0.5))
            cuts = np.sort(gap)[[(len(gap) - 1) * part // bins for part in range(1, bins)]]
            found += filter(None, np.bincount(np.searchsorted(cuts, gap)).tolist())
        found += filter(None, [(x == high).sum()])
    return found


@pytest.mark.parametrize("rows", [300, 5000, 200_000])
@pytest.mark.parametrize("min_freq", [0.25, 0.05, 0.004])
def test_frequent_values_stand_alone_and_quantiles_fill_the_gaps(rows, min_freq):
    rng = np.random.default_rng(rows)
    plain = rng.lognormal(size=rows)
    spiked = np.where(rng.random(rows) < 0.5, rng.choice([0, 1.2345, np.nan], rows), plain)
    frame = pl.DataFrame(
        {"plain": plain, "spiked": spiked, "tied": plain.round(2), "far": spiked + 1e9}
    )
    fitted = bs.Discretizer(min_freq, merge_rare=False, output="index").fit(frame)
    for name, bins in fitted.bins_.items():
        counts = bins.table["count"].to_list()
        assert counts[: len(bins) - bins.has_missing] == naive_counts(
            frame[name].to_numpy(), round(1 / min_freq)
        )
        assert np.bincount(fitted.transform(frame)[name]).tolist() == counts


def test_even_quantiles_survive_the_plain_threshold():
    frame = pl.DataFrame({"x": np.random.default_rng(0).normal(size=100_000)})
    assert bs.Discretizer(min_freq_alpha=1).fit(frame).summary()["count"].to_list() == [5000] * 20


@pytest.mark.parametrize("as_numbers", [True, False])
@pytest.mark.parametrize(
    ("y", "counts"),
    [
        ("y", [520, 480]),
        (None, [500, 500]),
        (pl.col("y").cast(pl.Float64) * 0.5 + pl.int_range(1000) * 1e-9, [520, 480]),
        (pl.when("y").then(2).otherwise(pl.int_range(1000) % 2), [520, 480]),
    ],
)
def test_a_rare_bin_joins_the_nearest_neighbour(as_numbers, y, counts):
    frame = levels(low=(500, 50), mid=(20, 3), high=(480, 400))
    order = ["low", "mid", "high"]
    if as_numbers:
        frame = frame.with_columns(pl.col("x").cast(pl.Enum(order)).to_physical())
    discretizer = bs.Discretizer(columns="x", ordinal=None if as_numbers else {"x": order})
    assert discretizer.fit(frame, y).summary()["count"].to_list() == counts
    unmerged = discretizer.set_params(merge_rare=False).fit(frame, y)
    assert unmerged.summary()["count"].to_list() == [500, 20, 480]


def test_an_ordered_level_without_rows_has_a_bin():
    order = ["none", "low", "mid", "high"]
    fitted = bs.Discretizer(ordinal={"x": order}).fit(levels(low=(50, 5), high=(50, 40)), "y")
    assert fitted.bins_["x"].levels == [["none", "low", "mid"], ["high"]]


def test_rare_levels_pool_and_bins_follow_the_rate():
    frame = levels(a=(400, 300), b=(500, 50), c=(80, 40), d=(10, 3), e=(10, 3))
    assert table(bs.Discretizer(), frame) == [("b", 500), ("(other)", 20), ("c", 80), ("a", 400)]
    assert table(bs.Discretizer(), frame, None) == [
        ("a", 400),
        ("b", 500),
        ("c", 80),
        ("(other)", 20),
    ]
    assert len(table(bs.Discretizer(merge_rare=False), frame)) == 5


@pytest.mark.parametrize(("alpha", "z"), [(0.05, 1.959964), (0.3, 1.036433), (1, 0)])
def test_rarity_follows_the_wilson_interval(alpha, z):
    sizes = range(30, 55)
    frame = levels(rest=(2000 - sum(sizes), 1), **{f"n{size}": (size, 0) for size in sizes})
    kept = dict(table(bs.Discretizer(0.025, min_freq_alpha=alpha), frame))
    expected = [size for size in sizes if wilson_upper(size, 2000, z) >= 0.025]
    assert [size for size in sizes if f"n{size}" in kept] == expected
    assert 0 < len(expected) < len(sizes)


CITIES = {
    "Paris": "France",
    "Lyon": "France",
    "Nice": "France",
    "Metz": "France",
    "Bonn": "Germany",
}
CITIES |= {"Rome": "Italy", "Lima": "Peru", "Cusco": "Peru", "Luxembourg": "Luxembourg"}
COUNTRIES = {"France": "Europe", "Germany": "Europe", "Italy": "Europe", "Peru": "America"}


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_rare_levels_roll_up_a_step_at_a_time(dtype):
    frame = levels(
        Paris=(600, 60),
        Luxembourg=(200, 40),
        Lyon=(40, 12),
        Nice=(30, 9),
        Bonn=(40, 16),
        Rome=(20, 8),
        Germany=(5, 2),
        Lima=(40, 20),
        Atlantis=(25, 20),
    ).cast({"x": dtype})
    discretizer = bs.Discretizer(min_freq_alpha=1, hierarchy={"x": [CITIES, COUNTRIES]})
    assert table(discretizer, frame) == [
        *[("Paris", 600), ("Luxembourg", 200), ("France", 70), ("Europe", 65), ("(other)", 65)]
    ]
    new = pl.DataFrame({"x": ["Lyon", "Metz", "Rome", "Cusco", "Oslo"]})
    assert discretizer.transform(new)["x"].to_list() == [
        *["France", "France", "Europe", "(other)", "(unseen)"]
    ]
    assert bs.Discretizer.from_json(discretizer.to_json()).get_params() == discretizer.get_params()


def test_a_hierarchy_of_number_codes():
    frame = pl.DataFrame({"x": [1] * 80 + [11] * 8 + [12] * 8 + [21] * 4, "y": [0, 1] * 50})
    tree = [{1: 2, 11: 1, "12": 1, 21: 2}]
    discretizer = bs.Discretizer(0.1, min_freq_alpha=1, hierarchy={"x": tree})
    assert table(discretizer, frame) == [("1", 80), ('"1"', 16), ("(other)", 4)]
    tree[0][1] = 1
    assert table(discretizer, frame) == [("1", 96), ("(other)", 4)]


def test_missing_rows_can_merge():
    frame = levels(a=(400, 300), b=(500, 50), c=(100, 70)).with_columns(
        pl.col("x").replace("c", None)
    )
    assert table(bs.Discretizer(), frame)[-1] == ("(missing)", 100)
    merged = bs.Discretizer(missing="merge")
    assert table(merged, frame) == [("b", 500), ("a, (missing)", 500)]
    assert merged.transform(frame)["x"][-1] == "a, (missing)"


def test_frequency_equals_repeating_rows():
    loans = bs.datasets.loans(2000).with_columns(times=pl.int_range(2000) % 4)
    repeated = loans.gather(np.repeat(np.arange(2000), loans["times"])).drop("times")
    counted = bs.Discretizer(frequency="times").fit(loans, "defaulted")
    assert counted.bins_ == bs.Discretizer().fit(repeated, "defaulted").bins_


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_freq": 0}, "min_freq must be"),
        ({"min_freq": 5}, "min_freq must be"),
        ({"min_freq_alpha": 0}, "min_freq_alpha must be"),
        ({"hierarchy": {"x": {"parent": ["a", "b"]}}}, "child-to-parent"),
        ({"hierarchy": {"z": [{}]}}, "no column 'z'"),
        ({"output": "mean"}, "'mean' needs a target"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(bs.BinsiftError, match=message):
        bs.Discretizer(**options).fit(levels(a=(5, 1)))
