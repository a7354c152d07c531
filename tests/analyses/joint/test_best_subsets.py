"""`best_subsets`: sets of columns by their joint table."""

import itertools
import json
import math

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from tests.helpers import cell_numbers, make_target, mixed, naive_criterion, noise

KINDS = ["two", "many", "continuous"]


def first(result):
    return result.ranking["features"][0].to_list()


def test_no_set_holds_a_column_and_its_copy(titanic):
    result = bs.best_subsets(titanic, "survived", 4, exclude="alive", top=2000)
    assert result.best["size"].to_list() == [1, 2, 3, 4]
    assert (result.search, result.exhaustive_to) == ("exhaustive", 4)
    assert ("sex", "class") in result
    for copies in ({"class", "pclass"}, {"embarked", "embark_town"}, {"who", "adult_male"}):
        assert not any(copies <= set(features) for features in result)


def test_hello_goodbye(data_dir):
    frame = pl.read_csv(data_dir / "HelloGoodbye.csv.gz")
    result = bs.best_subsets(frame, "Isay", max_size=10, search_cost=False)
    assert result.search == "beam"
    best = result[first(result)]
    assert best.delta_aic <= -92.17
    cells = cell_numbers(frame, *best.bins.values())
    naive = naive_criterion(cells, frame["Isay"].to_numpy(), classes=True, criterion="aic")
    assert best.score == best.delta_aic == pytest.approx(naive)


def test_given_sets_match_catdap(data_dir):
    checked = 0
    for case in json.loads((data_dir / "catdap_reference.json").read_text())["cases"]:
        frame, mark = (
            pl.read_csv(data_dir / case["data_file"]),
            case.get("settings", {}).get("missingmark"),
        )
        frame = frame.with_columns(pl.selectors.ends_with(".press").replace(mark, None))
        for own in (
            each
            for each in case.get("subsets", []) + case.get("additional", [])
            if "plain_delta_aic" in each
        ):
            cuts = {name: {"bins": bins} for name, bins in (own.get("cuts") or {}).items()}
            result = bs.best_subsets(
                frame,
                case["response"],
                columns=own["variables"],
                per_column=cuts,
                nominal=[name for name in own["variables"] if name not in cuts],
                target_bins=case.get("response_cuts"),
            )
            assert result.ranking.select("delta_aic", "n_cells").rows() == [
                (pytest.approx(own["plain_delta_aic"], abs=1e-8), own["nonempty_categories"])
            ]
            checked += 1
    assert checked == 148


@pytest.mark.sweep
@pytest.mark.parametrize("rows", [300, 40_000])
@pytest.mark.parametrize("kind", KINDS)
def test_every_table_is_the_naive_one(kind, rows):
    frame = mixed(4, rows, kind)
    result, y = bs.best_subsets(frame, "y", 5, top=3), frame["y"].to_numpy()
    for features, delta_aic in result.ranking.select("features", "delta_aic").rows():
        joint = result[features]
        cells = cell_numbers(frame, *joint.bins.values())
        assert joint.table["count"].to_list() == np.bincount(cells).tolist()
        naive = naive_criterion(cells, y, classes=kind != "continuous", criterion=result.criterion)
        assert delta_aic == pytest.approx(naive, rel=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_levels_are_ranked_as_by_brute_force(kind):
    rng = np.random.default_rng(5)
    values = rng.integers(3, size=(3000, 6))
    y = make_target(rng, (values[:, 0] == values[:, 1]) + values[:, 2] / 4, kind)
    frame = pl.DataFrame(values, list("abcdef")).cast(pl.String)
    result, expected = bs.best_subsets(frame, y), {}
    for size in (1, 2, 3):
        for columns in itertools.combinations(range(6), size):
            cells = np.unique(values[:, columns], axis=0, return_inverse=True)[1].ravel()
            own = naive_criterion(
                cells, y, classes=kind != "continuous", criterion=result.criterion, guard="table"
            )
            expected[tuple("abcdef"[c] for c in columns)] = own + 2 * math.log(math.comb(6, size))
    assert list(result) == sorted(expected, key=expected.get)
    assert result.ranking["score"].to_list() == pytest.approx(sorted(expected.values()))


@pytest.mark.parametrize("kind", KINDS)
def test_a_set_of_one_is_the_column_as_screened(kind):
    frame = mixed(6, 4000, kind)
    screening = bs.screen(frame, "y")
    for name in screening.ranking.filter("informative")["feature"]:
        alone = bs.best_subsets(frame, "y", columns=name)[name]
        # The score of levels may be that of other groups than the ones shown.
        other = (
            screening[name].score
            if alone.bins[name].cuts
            else max(screening[name].score, alone.score)
        )
        assert alone.score == pytest.approx(other)
        assert alone.bins[name].labels == screening[name].bins.labels


def test_bins_get_coarser_in_a_set():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(3000, 3)), list("abc"))
    y = frame.sum_horizontal() + 0.5 * rng.normal(size=3000)
    screening, joint = bs.screen(frame, y), bs.best_subsets(frame, y)["a", "b", "c"]
    assert all(len(joint.bins[name]) < screening[name].n_bins for name in "abc")
    own = {name: {"bins": screening[name].intervals} for name in "abc"}
    assert (
        joint.score
        < bs.best_subsets(frame, y, columns=list("abc"), per_column=own).ranking["score"][0]
    )


@pytest.mark.sweep
@pytest.mark.parametrize("kind", ["classes", "continuous"])
@pytest.mark.parametrize("size", [2, 3])
def test_xor_among_noise(size, kind):
    rng = np.random.default_rng(size)
    frame = pl.DataFrame(rng.normal(size=(2000, 50 + size)), [f"x{n}" for n in range(50 + size)])
    causes = ["x7", "x31", "x44"][:size]
    odd = (frame[causes].to_numpy() > 0).sum(axis=1) % 2
    y = rng.random(2000) < 0.3 + 0.4 * odd if kind == "classes" else odd + rng.normal(size=2000)
    result = bs.best_subsets(frame, y)
    assert first(result) == causes
    assert result[causes].informative
    assert result[causes].n_cells <= 2 * 2**size


@pytest.mark.slow
def test_the_beam_finds_what_trying_all_does():
    rng = np.random.default_rng(7)
    frame = noise(rng, 4000, 24)
    y = make_target(
        rng,
        frame.select(
            pl.col("number 0") / 2 + pl.col("flag 1") * pl.col("flag 5") + pl.col("flag 9") / 2
        )
        .to_series()
        .to_numpy(),
        "two",
    )
    beam, every = (bs.best_subsets(frame, y, 4, search=own) for own in ("beam", "exhaustive"))
    assert (beam.search, beam.exhaustive_to, every.exhaustive_to) == ("beam", 1, 4)
    assert beam.best.equals(every.best)


def test_swaps_reach_a_set_that_no_extension_does():
    rng = np.random.default_rng(8)
    a, b, c = rng.random((3, 20_000)) < 0.5
    y = rng.random(20_000) < 0.1 + 0.8 * (a ^ b ^ c)

    def like(values, share):
        return np.where(rng.random(20_000) < share, values, rng.random(20_000) < 0.5)

    # Decoys fill the beam. Only "lead" gets into it with b, and then has to make way for a.
    lead = np.where(rng.random(20_000) < 0.4, y, np.where(b, a, like(a, 0.8)))
    lead = np.where(b & (rng.random(20_000) < 0.3), y, lead)
    frame = pl.DataFrame(
        {"a": a, "b": b, "c": c, "lead": lead} | {f"{n}": like(y, 0.08) for n in range(60)}
    )
    result = bs.best_subsets(frame, y, search="beam")
    assert not any({*pair} <= {"a", "b", "c"} for pair in result if len(pair) == 2)
    assert first(result) == ["a", "b", "c"]


@pytest.mark.calibration
@pytest.mark.parametrize("target", ["two", "rare", "many", "lognormal"])
def test_tables_of_noise_rarely_have_a_finding(target):
    rng, sets, pairs = np.random.default_rng(9), [], []
    for rows, columns in [(100, 8), (500, 12), (3000, 8)] * 50:
        frame = noise(rng, rows, columns)
        y = {
            "two": rng.random(rows) < 0.5,
            "rare": rng.permutation(rows) < rows / 25,
            "many": rng.integers(5, size=rows),
            "lognormal": rng.lognormal(size=rows),
        }[target]
        sets.append(bs.best_subsets(frame, y).ranking["informative"].any())
        pairs.append(bs.interactions(frame, y).ranking["informative"].any())
    print(target, f"sets {np.mean(sets):.1%}, pairs {np.mean(pairs):.1%}")
    assert max(np.mean(sets), np.mean(pairs)) <= 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_size": 17}, "max_size must be a whole number from 1 to 16"),
        ({"search": "all"}, "search must be one of"),
        ({"columns": ["age", "defaulted"]}, "'defaulted' cannot be in the set"),
        ({"columns": []}, "one set to score"),
        ({"bins": 300}, "'debt_ratio' has 300 bins"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(bs.OptionError, match=message):
        bs.best_subsets(bs.datasets.loans(500), "defaulted", **options)


def test_a_search_without_end_is_refused():
    with pytest.raises(bs.OptionError, match="would try more than"):
        bs.best_subsets(np.eye(300), np.arange(300) % 2, 6, search="exhaustive")


@pytest.mark.parametrize("kind", ["two", "continuous"])
def test_rows_that_repeat_count_in_full(kind):
    rng = np.random.default_rng(10)
    frame = pl.DataFrame(rng.integers(3, size=(300, 4)), list("abcd")).cast(pl.String)
    frame = frame.with_columns(
        y=make_target(rng, frame["a"].cast(int).to_numpy(), kind), w=rng.random(300)
    )
    expected = bs.best_subsets(frame.with_columns(f=80), "y", frequency="f", weights="w").ranking
    for copies, times in ((80, 1), (40, 2)):
        repeated = pl.concat([frame] * copies).with_columns(f=times)
        assert_frame_equal(
            bs.best_subsets(repeated, "y", frequency="f", weights="w").ranking, expected
        )


def test_tables_too_sparse_to_say_anything_are_not_extended():
    rng = np.random.default_rng(11)
    frame = pl.DataFrame(rng.integers(20, size=(9000, 6))).cast(pl.String)
    result = bs.best_subsets(frame, rng.normal(size=9000), 6, search="beam")
    assert result.best["size"].to_list() == [1, 2, 3]
