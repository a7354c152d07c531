"""Constraints on the bins, alone and together, against brute force."""

import itertools
import math
from functools import partial

import numpy as np
import polars as pl
import pytest

import binsift as bs
from tests.helpers import (
    Y,
    assert_expr_matches_table,
    bin_numbers,
    naive_charge,
    naive_criterion,
    settled,
    two,
)

SHAPES = {
    "increasing": [[], [1]],
    "decreasing": [[], [-1]],
    "peak": [[], [1], [-1], [1, -1]],
    "valley": [[], [1], [-1], [-1, 1]],
    "either": [[], [1], [-1]],
    "auto": [[], [1], [-1], [1, -1], [-1, 1]],
}


def shape(means):
    return [
        sign for sign, _ in itertools.groupby(s for s in np.sign(np.diff(means).round(10)) if s)
    ]


def information_value(groups, y):
    total = 0.0
    for group in groups:
        events, others = group.sum(), len(group) - group.sum()
        padding = 0.5 / min(y.sum(), len(y) - y.sum()) * (events == 0 or others == 0)
        p, q = others / (len(y) - y.sum()) + padding, events / y.sum() + padding
        total += abs((p - q) * math.log(p / q))
    return total


def obeys(groups, options, rows):
    sizes, means = np.array([len(g) for g in groups]), np.array([g.mean() for g in groups])
    return (
        options.get("min_bins", 1) <= len(groups) <= options.get("max_bins", 20)
        and (len(groups) == 1 or sizes.min() >= options.get("min_bin_size", 5))
        and sizes.max() <= options.get("max_bin_size", 1.0) * rows + 1e-9
        and ("min_events" not in options or min(g.sum() for g in groups) >= options["min_events"])
        and all(np.abs(np.diff(means)) >= options.get("min_rate_gap", 0) - 1e-12)
        and ("monotonic" not in options or shape(means) in SHAPES[options["monotonic"]])
    )


def holds_on(groups, others, least):
    if len(groups) == 1:
        return True
    if min(map(len, others)) < least:
        return False
    own, held = ([g.mean() for g in each] for each in (groups, others))
    return (np.subtract.outer(own, own) * np.subtract.outer(held, held)).min() > -1e-15


def partitions(values):
    for mask in range(2 ** (len(values) - 1)):
        yield [value for gap, value in enumerate(values[:-1]) if mask >> gap & 1]


def split(x, y, cuts):
    number = np.searchsorted(cuts, x)
    return [y[(number == each) & ~np.isnan(x)] for each in range(len(cuts) + 1)]


def problem(rng, *, classes):
    levels, rows = rng.integers(2, 9), rng.integers(60, 400)
    effects = rng.normal(size=levels).cumsum() * rng.choice([0.2, 0.7])

    def draw(drift=0.0):
        x = rng.integers(levels, size=rows)
        y = (effects + rng.normal(0, drift, levels))[x] - effects.mean() + rng.logistic(size=rows)
        return x.astype(float), (y > 0).astype(int) if classes else y

    choices = {
        "monotonic": list(SHAPES)[:5],
        "min_bins": [2, 3, 4],
        "max_bins": [2, 3, 5],
        "min_bin_size": [1, 20, 50],
        "max_bin_size": [0.35, 0.6],
        "min_rate_gap": [0.03, 0.1, 0.25],
        "search_cost": [False],
    } | ({"min_events": [3, 15], "criterion": ["iv"]} if classes else {})
    options = {
        name: values[rng.integers(len(values))]
        for name, values in choices.items()
        if rng.random() < (0.7 if name == "monotonic" else 0.35)
    }
    return draw, options


def objective(x, y, cuts, options, *, classes, guard="search"):
    """What the search minimises, or with `guard="table"` the score of these cuts."""
    if options.get("criterion") == "iv":
        return -information_value([*split(x, y, cuts), *filter(len, [y[np.isnan(x)]])], y)
    guard = guard if options.get("search_cost", True) else None
    numbers = np.where(np.isnan(x), -1, np.searchsorted(cuts, x))
    criterion = "aic" if classes else "bic"
    candidates = len(np.unique(x[~np.isnan(x)])) - 1
    charge = naive_charge(candidates, len(cuts), guard)
    return naive_criterion(numbers, y, classes=classes, criterion=criterion, guard=guard) + charge


def assert_best(found, x, y, allowed, options, *, classes):
    """The cuts are those that the search finds among `allowed`, unless the score undoes them.

    Returns the score.
    """
    aim = partial(objective, x, y, options=options, classes=classes)
    score, best = partial(aim, guard="table"), min(allowed, key=aim)
    least = score(best)
    if options.get("criterion") != "iv" and options.get("search_cost", True):
        apart = [*np.unique(x[~np.isnan(x)])[:-1]]
        turns = len(shape([each.mean() for each in split(x, y, apart)])) > 1
        is_auto = options.get("monotonic") == "auto"
        best, least = settled(best, allowed, None if turns and is_auto else apart, score)
    assert aim(found) == pytest.approx(aim(best)), options
    return least


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_the_search_equals_brute_force(seed, classes):
    rng, outcomes = np.random.default_rng(seed), set()
    for _ in range(60):
        draw, options = problem(rng, classes=classes)
        x, y = draw()
        x[: rng.choice([0, 12])] = np.nan
        frame, values = pl.DataFrame({"x": x, "y": y}), np.unique(x[~np.isnan(x)])
        allowed = [c for c in partitions(values) if obeys(split(x, y, c), options, len(x))]
        outcomes.add(bool(allowed))
        if not allowed:
            with pytest.raises(bs.ConstraintError, match="column 'x'"):
                bs.target_summary(frame, "y", "x", **options)
            continue
        summary = bs.target_summary(frame, "y", "x", **options)
        assert summary.intervals in allowed, options
        best = assert_best(summary.intervals, x, y, allowed, options, classes=classes)
        assert (-summary.iv if "criterion" in options else summary.score) == pytest.approx(best)
    assert outcomes == {True, False}


@pytest.mark.sweep
@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_validation_equals_brute_force(seed, classes):
    rng, changed = np.random.default_rng(seed + 100), 0
    for _ in range(40):
        draw, options = problem(rng, classes=classes)
        (x, y), (other_x, other_y) = draw(), draw(drift=1.0)
        least = options.get("min_bin_size", 5)
        fitting = [c for c in partitions(np.unique(x)) if obeys(split(x, y, c), options, len(x))]
        allowed = [
            c for c in fitting if holds_on(split(x, y, c), split(other_x, other_y, c), least)
        ]
        binner = bs.Binner(**{"search_cost": True} | options)
        validation = (other_x[:, None], other_y)
        if not allowed:
            with pytest.raises(bs.ConstraintError, match="validation" if fitting else "x0"):
                binner.fit(x[:, None], y, validation=validation)
            continue
        cuts = binner.fit(x[:, None], y, validation=validation).bins_["x0"].cuts
        assert cuts in allowed, options
        assert_best(cuts, x, y, allowed, options, classes=classes)
        changed += cuts != binner.fit(x[:, None], y).bins_["x0"].cuts
    assert changed > 2


@pytest.mark.sweep
@pytest.mark.parametrize("classes", [True, False])
def test_auto_equals_brute_force(classes):
    rng, turns = np.random.default_rng(200), set()
    for _ in range(120):
        draw, options = problem(rng, classes=classes)
        options = {k: v for k, v in options.items() if k != "criterion"}
        x, y = draw()
        allowed = [
            [c for c in partitions(np.unique(x)) if obeys(split(x, y, c), options | own, len(x))]
            for own in ({"monotonic": "either"}, {"monotonic": "auto"})
        ]
        aim = partial(objective, x, y, options=options, classes=classes)
        # A turn must pay in the score of the table, which leaves out the search's toll on cuts.
        straight, turned = (
            aim(min(own, key=aim), guard="table") if own else math.inf for own in allowed
        )
        if turned < math.inf:
            pays, frame = turned < straight - 6, pl.DataFrame({"x": x, "y": y})
            options["monotonic"] = "auto"
            summary = bs.target_summary(frame, "y", "x", **options)
            best = assert_best(
                summary.intervals, x, y, allowed[int(pays)], options, classes=classes
            )
            assert summary.score == pytest.approx(best), options
            turns.add((turned < straight - 1e-6, pays))
    assert turns == {(False, False), (True, False), (True, True)}


def test_many_bins_equal_a_plain_dynamic_program():
    # Beyond the reach of brute force: the best gain that ends with each bin, one bin at a time.
    rng, cells, bins = np.random.default_rng(0), 40, 19
    x = rng.integers(cells, size=30_000)
    y = (rng.random(len(x)) < 0.1 + x / 50 + rng.normal(0, 0.02, cells)[x]).astype(int)
    spans = list(itertools.combinations(range(cells + 1), 2))
    inside = {(i, j): y[(i <= x) & (x < j)] for i, j in spans}
    gain = {span: information_value([rows], y) for span, rows in inside.items()}
    rate = {span: rows.mean() for span, rows in inside.items()}
    best = {(0, j): gain[0, j] for j in range(1, cells + 1)}
    totals = [best[0, cells]]
    for _ in range(cells - 1):
        best = {
            (i, j): gain[i, j]
            + max(
                (best.get((h, i), -9) for h in range(i) if rate[h, i] + 0.03 <= rate[i, j]),
                default=-9,
            )
            for i, j in spans
        }
        totals.append(max(best[i, cells] for i in range(cells)))
    options = {"criterion": "iv", "monotonic": "increasing", "min_rate_gap": 0.03}
    frame = pl.DataFrame({"x": x, "y": y})
    exactly = bs.target_summary(frame, "y", "x", min_bins=bins, max_bins=bins, **options)
    assert exactly.iv == pytest.approx(totals[bins - 1])
    unlimited = bs.target_summary(frame, "y", "x", max_bins=None, **options)
    assert unlimited.iv == pytest.approx(max(totals))
    assert unlimited.n_bins == 1 + np.argmax(totals)


def curve(effect, rows=20_000, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, rows)
    return pl.DataFrame({"x": x, "y": effect(x) + rng.logistic(size=rows) > 0.5})


@pytest.mark.sweep
@pytest.mark.parametrize("criterion", ["aic", "iv"])
@pytest.mark.parametrize(
    ("effect", "trend"),
    [
        (lambda x: x, "increasing"),
        (lambda x: -x, "decreasing"),
        (lambda x: 2 * x * x, "valley"),
        (lambda x: -2 * x * x, "peak"),
    ],
)
def test_auto_finds_the_trend(effect, trend, criterion):
    summary = bs.target_summary(curve(effect), "y", "x", monotonic="auto", criterion=criterion)
    assert summary.trend == trend


@pytest.mark.calibration
def test_a_turn_must_pay_for_itself():
    frames = [curve(lambda x: 0.5 * x, 2000, seed) for seed in range(20)]

    def turns(monotonic):
        found = (
            bs.target_summary(f, "y", "x", criterion="iv", monotonic=monotonic) for f in frames
        )
        return sum(summary.trend in ("peak", "valley") for summary in found)

    assert turns("peak") > 10
    assert turns("auto") == 0


def test_iv_bins_come_with_the_best_score():
    frame = curve(lambda x: 0 * x, 5000)
    summary = bs.target_summary(frame, "y", "x", criterion="iv", min_bin_size=0.05)
    fixed = bs.target_summary(frame, "y", "x", bins=summary.intervals)
    assert summary.criterion == "iv"
    assert summary.delta_aic == pytest.approx(fixed.delta_aic)
    assert summary.delta_aic < -6
    assert not summary.informative
    by_score = bs.target_summary(frame, "y", "x", min_bin_size=0.05, max_candidates=1024)
    assert summary.score == by_score.score


def test_the_scorecard_preset():
    loans = bs.datasets.loans(3000, seed=1).drop("loan_id")
    preset = {"preset": "scorecard", "max_pvalue": 1}
    result = bs.screen(loans, "defaulted", **preset)
    for name in result:
        table = result[name].table.filter(pl.col("bin") != "(missing)")
        assert table["count"].min() >= 150
        assert 0 < table["event_rate"].min() <= table["event_rate"].max() < 1
        assert result[name].trend != "mixed"
    own = bs.screen(loans, "defaulted", **preset, min_bin_size=0.2)
    assert own["age"].table["count"].min() >= 600
    free = bs.screen(loans, "defaulted", **preset, per_column={"age": {"monotonic": None}})
    assert free["age"].trend == "mixed"
    none = bs.screen(loans, "defaulted", **preset, monotonic="none")
    assert none["age"].intervals == free["age"].intervals
    assert free["income"].intervals == result["income"].intervals


def test_the_preset_leaves_no_bin_pure():
    frame = two(1, 2).with_columns(y=pl.when(pl.col("x") == 1).then(0).otherwise("y"))
    summary = bs.target_summary(frame, "y", "x", preset="scorecard")
    assert summary.n_bins == 1
    assert "constraints prevented a split" in summary.note


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotonic": "decreasing", "min_bins": 2}, "monotonic='decreasing' and min_bins=2"),
        ({"min_bins": 3}, "min_bins=3: it has too few distinct values"),
        ({"min_bins": 2, "max_bins": 1}, "min_bins=2 and max_bins=1"),
        ({"min_bins": 2, "min_bin_size": 0.6, "min_events": 1}, "min_bin_size=0.6 and min_bins=2 "),
        ({"max_bin_size": 0.4}, "max_bin_size=0.4: one value"),
        ({"max_bin_size": 60, "min_rate_gap": 0.7}, "min_rate_gap=0.7 and max_bin_size=60"),
        ({"min_events": 51}, "min_events=51: its values have fewer events"),
    ],
)
def test_conflicts_are_named(options, message):
    for fit in (
        lambda: bs.target_summary(two(1, 2), "y", "x", **options),
        lambda: bs.screen(two(1, 2), "y", **options),
        lambda: bs.Binner(**options).fit(two(1, 2), "y"),
    ):
        with pytest.raises(bs.ConstraintError, match=f"column 'x' can meet {message}"):
            fit()


def test_a_conflict_in_one_column_does_not_stop_a_screening():
    frame = two(1, 2).with_columns(row=pl.int_range(100))
    result = bs.screen(frame, "y", min_bins=3)
    assert result["row"].n_bins >= 3
    assert "min_bins=3" in result.skipped["reason"].item()
    with pytest.raises(bs.ConstraintError, match="'x'"):
        bs.screen(frame, "y", per_column={"x": {"min_bins": 3}})


@pytest.mark.parametrize(
    "options", [{"monotonic": "decreasing"}, {"min_rate_gap": 0.7}, {"min_events": 11}]
)
def test_a_single_bin_is_never_silent(options):
    summary = bs.target_summary(two(1, 2), "y", "x", **options)
    assert summary.n_bins == 1
    ((name, value),) = options.items()
    assert summary.note == f"the constraints prevented a split: {name}={value!r}"
    assert bs.target_summary(curve(lambda x: 0 * x), "y", "x", **options).note is None


def test_a_sparse_column_names_the_size_limit():
    frame = curve(lambda x: 3 * x).with_columns(pl.when(pl.int_range(20_000) < 600).then("x"))
    bins = bs.Binner(min_bin_size=0.05).fit(frame, "y").bins_["x"]
    assert "min_bin_size prevented a split" in bins.note
    assert "share counts all rows" in bins.note


def levels_frame():
    rng = np.random.default_rng(0)
    code = rng.choice(6, 6000, p=[0.3, 0.3, 0.2, 0.1, 0.09, 0.01])
    y = rng.random(6000) < np.array([0.1, 0.3, 0.2, 0.5, 0.52, 0.9])[code]
    return pl.DataFrame({"x": pl.Series(list("abcdef"))[code], "y": y})


def test_ordered_levels_stay_only_if_they_obey():
    frame = levels_frame().cast({"x": pl.Enum(list("abcdef"))})
    assert bs.target_summary(frame, "y", "x", min_events=5).n_bins == 6
    summary = bs.target_summary(frame, "y", "x", monotonic="increasing")
    assert ["b", "c"] in summary.bins.levels
    assert summary.trend == "increasing"


def test_groups_of_levels_obey_the_constraints():
    frame = levels_frame()
    rates = bs.target_summary(frame, "y", "x", min_rate_gap=0.15).table["event_rate"]
    assert len(rates) > 2
    assert rates.sort().diff().min() >= 0.15
    table = bs.target_summary(frame, "y", "x", min_events=100).table
    assert (table["count"] * table["event_rate"]).min() >= 100
    assert bs.Binner(min_bins=6).fit(frame, "y").bins_["x"].levels == [[c] for c in "abcdef"]
    assert bs.target_summary(frame, "y", "x", min_bin_size=0.05).table["count"].min() >= 300
    assert bs.screen(frame, "y", monotonic="decreasing")["x"].n_bins == 6
    with pytest.raises(bs.OptionError, match=r"needs an order.*'x'"):
        bs.screen(frame, "y", per_column={"x": {"monotonic": "decreasing"}})


def test_alike_levels_part_when_a_constraint_needs_it():
    frame = pl.concat([two("a", "b"), two("c", "d")])
    assert (
        bs.Binner(max_bin_size=50).fit(frame, "y").bins_["x"].table["count"].to_list() == [50] * 4
    )


def test_the_greatest_iv_of_levels_is_that_of_the_best_grouping():
    frame = levels_frame()
    x, y = frame["x"].to_numpy(), frame["y"].to_numpy().astype(int)
    best = max(
        information_value([y[np.isin(x, np.array(list("abcdef"))[own == g])] for g in set(own)], y)
        for own in map(np.array, itertools.product(range(3), repeat=6))
    )
    assert bs.target_summary(frame, "y", "x", criterion="iv", max_bins=3).iv == pytest.approx(best)


def test_min_events_counts_rows_whatever_their_weight():
    weights = [0.01 if event else 1.0 for event in Y]
    assert bs.target_summary(two(1, 2), "y", "x", weights=weights, min_events=10).n_bins == 2
    assert bs.target_summary(two(1, 2), "y", "x", weights=weights, min_events=11).n_bins == 1


def test_the_gap_is_in_the_units_of_the_target():
    frame = curve(lambda x: x).with_columns(y=pl.col("x") * 1e6)
    means = bs.target_summary(frame, "y", "x", min_rate_gap=3e5).table["target_mean"]
    assert 3e5 <= means.diff().min() < 3.5e5


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (pl.int_range(100), {"criterion": "iv"}, "criterion='iv' needs .* two classes"),
        (pl.int_range(100), {"min_events": 3}, "min_events= needs"),
        (pl.int_range(100) % 3, {"preset": "scorecard"}, "preset='scorecard' needs"),
        (pl.int_range(100) % 3, {"monotonic": "auto"}, "3 classes.*task='regression'"),
        ("y", {"monotonic": "ascending"}, "monotonic must be one of"),
        ("y", {"min_rate_gap": -1}, "min_rate_gap"),
        ("y", {"search_cost": 2}, "search_cost"),
        ("y", {"per_column": {"x": {"max_bins": 0}}}, "column 'x': max_bins"),
        ("y", {"per_column": {"x": {"monotone": "auto"}}}, "did you mean 'monotonic'"),
        ("y", {"per_column": {"z": {}}}, "no column 'z'"),
        ("y", {"per_column": ["x"]}, "per_column must map"),
    ],
)
def test_bad_constraints(target, options, message):
    with pytest.raises(bs.BinsiftError, match=message):
        bs.screen(two(1, 2), target, **options)


@pytest.mark.parametrize("seed", range(3))
def test_missing_rows_join_the_nearest_bin(seed):
    frame = curve(lambda x: 2 * x, 5000, seed).with_columns(
        pl.when(pl.int_range(5000) % 8 > 0).then("x")
    )
    merged, apart = (bs.target_summary(frame, "y", "x", missing=m) for m in ("merge", "separate"))
    *rates, missing = apart.table["event_rate"]
    nearest = np.abs(np.array(rates) - missing).argmin()
    assert merged.intervals == apart.intervals
    assert set(bin_numbers(merged, frame.filter(pl.col("x").is_null()))) == {nearest}
    assert merged.bins.labels[nearest].endswith(", (missing)")
    assert not merged.bins.has_missing
    assert merged.missing_share == 0.125
    assert_expr_matches_table(merged, frame)


@pytest.mark.slow
@pytest.mark.parametrize("classes", [True, False])
def test_constraints_hold_with_merged_missing_rows_whenever_they_can(classes):
    rng, forced = np.random.default_rng(7), 0
    for _ in range(150):
        draw, options = problem(rng, classes=classes)
        x, y = draw()
        x[: len(x) // rng.choice([3, 6])] = np.nan
        frame, values = pl.DataFrame({"x": x, "y": y}), np.unique(x[~np.isnan(x)])

        def joined(cuts, host, x=x, values=values):
            return np.where(np.isnan(x), [*cuts, values[-1]][host], x)

        scores = {
            (tuple(cuts), host): objective(joined(cuts, host), y, cuts, options, classes=classes)
            for cuts in partitions(values)
            for host in range(len(cuts) + 1)
            if obeys(split(joined(cuts, host), y, cuts), options, len(x))
        }
        if not scores:
            with pytest.raises(bs.ConstraintError):
                bs.target_summary(frame, "y", "x", missing="merge", **options)
            continue
        summary = bs.target_summary(frame, "y", "x", missing="merge", **options)
        found = (tuple(summary.intervals), bin_numbers(summary, frame)[0])
        assert found in scores, options
        assert_expr_matches_table(summary, frame)
        try:
            apart = bs.target_summary(frame, "y", "x", **options).intervals
        except bs.ConstraintError:
            apart = None
        if apart != summary.intervals:
            forced += 1
            # The score's stricter guard may undo bins that are not informative.
            is_undone = not (classes or summary.intervals) and min(scores.values()) > -6
            assert is_undone or scores[found] == pytest.approx(min(scores.values())), options
    assert forced > 5


def test_alike_levels_part_the_same_however_they_are_stored():
    rng = np.random.default_rng(17)
    code = rng.choice(400, 8000, p=rng.dirichlet(np.full(400, 0.5)))
    y = rng.random(8000) < rng.uniform(0.03, 0.5, 400)[code]
    text = pl.DataFrame({"x": [f"l{each:03}" for each in code]})
    binner = bs.Binner(preset="scorecard", min_bins=3, nominal="x")
    numbers = pl.DataFrame({"x": code})
    forms = [text, text.cast(pl.Categorical), numbers, numbers.cast(pl.Float64)]
    assert len({tuple(binner.fit_transform(form, y)["x"]) for form in forms}) == 1
