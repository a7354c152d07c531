"""What all views of a whole table share: inputs, awkward columns, options and results."""

import json
import pickle
import sys

import numpy as np
import polars as pl
import pytest

import binsift as bs
from tests.helpers import assert_same_tables, gaps, letters, mixed, noise, streamed, view_tables

VIEWS = [bs.describe, bs.associations, bs.lifts, bs.dendrogram, bs.segments]


def with_target(data, **options):
    return bs.effects(data, "y", sample=1500, **options)


@pytest.fixture(scope="module")
def frame():
    return mixed(0, 3000, "many")


@pytest.fixture(scope="module")
def expected(frame):
    return view_tables(frame)


@pytest.mark.sweep
def test_the_kind_of_frame_does_not_matter(frame, expected, convert, batch_size):
    batch_size(1100)
    assert_same_tables(view_tables(convert(frame)), expected)


def test_row_order_chunks_and_threads_do_not_matter(frame, expected):
    shuffled = pl.concat(
        frame.sample(fraction=1, shuffle=True, seed=0).iter_slices(7), rechunk=False
    )
    assert_same_tables(view_tables(shuffled, n_jobs=1), expected)


@pytest.mark.slow
def test_frequency_equals_repeating_rows(frame, batch_size):
    batch_size(1100)
    counted = frame.with_columns(n=np.random.default_rng(0).integers(4, size=frame.height))
    repeated = frame[np.repeat(np.arange(frame.height), counted["n"])]
    for data in (counted, streamed(counted)):
        assert_same_tables(view_tables(data, frequency="n"), view_tables(repeated, unit=False))


@pytest.mark.parametrize("view", [*VIEWS[1:], with_target])
def test_idle_columns_are_skipped_with_a_reason(view, convert):
    rng = np.random.default_rng(0)
    frame = noise(rng, 200, 4).with_columns(
        y=rng.normal(size=200),
        number=rng.permutation(200),
        name=letters(np.arange(200)),
        one=1.5,
        word=pl.lit("a"),
        none=pl.lit(None, pl.Float64),
        listed=pl.lit([1]),
    )
    reasons = dict(view(convert(frame)).skipped.rows())
    assert list(reasons) == frame.columns[5:]
    assert all("identifier" in reasons[name] for name in ("number", "name"))
    assert all("constant" in reasons[name] for name in ("one", "word", "none"))
    with pytest.raises(bs.DataError, match="'one': constant"):
        view(frame, columns=["one", "word"])


def test_a_few_names_are_an_identifier_too():
    frame = pl.DataFrame({"name": list("abcdefgh"), "x": [1, 2] * 4, "z": [1, 1, 2, 3] * 2})
    assert bs.associations(frame).features == ["x", "z"]


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, "enum"])
def test_very_many_levels_neither_break_nor_dominate(dtype):
    rng, rows = np.random.default_rng(0), 400_000
    z, ranks = rng.normal(size=rows), np.arange(1, 100_001)
    skewed = letters(
        np.append(ranks, rng.choice(ranks, rows - len(ranks), p=1 / ranks / (1 / ranks).sum()))
    )
    many = {"even": letters(rng.integers(100_000, size=rows)), "skewed": skewed.shuffle(0)}
    many = {
        n: own.cast(pl.Enum(own.unique()) if dtype == "enum" else dtype) for n, own in many.items()
    }
    near = {name: z + rng.normal(size=rows) for name in "abcy"}
    frame = pl.DataFrame(many | near)
    assert bs.describe(frame).table["distinct"][1] == 100_000
    assert bs.associations(frame).matrix["skewed"][-4:].max() < 0.05
    assert set(bs.lifts(frame).table["feature_a"]) <= {*near}
    assert sorted(bs.dendrogram(frame).items["feature"]) == [*"abc", *["skewed"] * 5, "y"]
    assert bs.segments(frame).profile.filter(pl.col("feature").is_in(many))["n_modes"].max() == 1
    effects = with_target(frame)
    assert set(effects.importance["feature"][:3]) == {*"abc"}
    assert effects.ale("skewed").height <= 35
    if dtype == pl.String:
        scores = bs.associations(frame[:50_000], measure="score").pairs.filter("informative")
        assert {*scores["feature"], *scores["target"]} == {*near}


def test_related_columns_of_many_levels_leave_room_among_the_lifts():
    rng = np.random.default_rng(0)
    place, z = rng.zipf(1.2, 50_000) % 5000, rng.normal(size=50_000)
    near = {name: z + rng.normal(size=50_000) for name in "abcd"}
    result = bs.lifts(pl.DataFrame({"zip": letters(place), "area": letters(place // 2), **near}))
    assert set(result.table["feature_a"][:35]) == {"zip"}
    assert (result.highlights["feature_a"] == "zip").sum() == 5
    assert repr(result).count("zip") == 5


def test_max_levels_keeps_the_commonest():
    frame = pl.DataFrame({"a": letters(np.repeat(range(6), [90, 80, 70, 60, 60, 11]))})
    frame = frame.with_columns(b="a")
    for limit, kept in {6: 6, 5: 3, 4: 3, 2: 1}.items():
        levels = [f"{n}x" for n in range(kept)] + ["(other)"] * (kept < 6)
        assert bs.segments(frame, 1, max_levels=limit).bins["a"].labels == levels


@pytest.mark.parametrize("view", [*VIEWS, with_target])
def test_results_show_themselves_whatever_the_names(view):
    rng = np.random.default_rng(0)
    z, names = (
        rng.normal(size=300),
        ["*", "^a$", "feature", "item", "<b>x</b>", "年齢", "value", "y"],
    )
    frame = pl.DataFrame({name: z + rng.normal(size=300) for name in names})
    frame = frame.with_columns(pl.Series("", np.where(z > 0, "</script>", "(missing)")))
    result = pickle.loads(pickle.dumps(view(gaps(frame, "y", where=z > 2))))
    assert "年齢" in repr(result)
    assert "&lt;b&gt;x" in result._repr_html_()
    assert "<b>x" not in result.to_html()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)).keys() > {"skipped"}


@pytest.mark.sweep
@pytest.mark.parametrize("view", [*VIEWS, with_target])
def test_a_repr_fits_on_a_screen(view):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(100, 1))
    frame = pl.DataFrame(z + rng.normal(size=(100, 41)) / 9, [*(f"col{n}" for n in range(40)), "y"])
    for top, options in {35: {}, 6: {"top": 6}}.items():
        lines = repr(view(frame, **options)).splitlines()
        assert top - 1 <= sum("col" in line.replace("columns", "") for line in lines) <= top


@pytest.mark.parametrize("view", [*VIEWS, with_target])
def test_refusals(view, frame):
    with pytest.raises(bs.UnsupportedTypeError, match="no option 'monotonic'"):
        view(frame, monotonic="auto")
    with pytest.raises(bs.OptionError, match="top must be"):
        view(frame, top=0)
    with pytest.raises(bs.ColumnNotFoundError, match="did you mean 'step'"):
        view(frame, exclude="stepp")
    with pytest.raises(bs.DataError, match="no rows"):
        view(frame.clear())


def test_too_many_pairs_are_refused():
    with pytest.raises(bs.OptionError, match="at most 5,000 columns"):
        bs.associations(np.zeros((2, 5001)))
    wide = pl.DataFrame({str(n): letters(np.arange(200) % 100) for n in range(81)})
    with pytest.raises(bs.OptionError, match="8,100 levels"):
        bs.dendrogram(wide, max_levels=100)


@pytest.mark.parametrize(
    ("view", "module"),
    [
        (bs.dendrogram, "scipy.cluster.hierarchy"),
        (with_target, "sklearn"),
    ],
)
def test_a_missing_extra_is_named(view, module, frame, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(bs.MissingExtraError, match=r"pip install (scipy|scikit-learn)$"):
        view(frame)
