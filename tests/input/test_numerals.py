"""Text that is mostly numbers is never pooled without a word."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import binsift as bs

X = np.random.default_rng(0).lognormal(5, 1, 4000).round(2)
TEXT = [f"<{row % 3}" if row % 50 == 0 else f"{x:,}" for row, x in enumerate(X)]
TABLE = pl.DataFrame({"x": TEXT, "z": X.round(-3), "y": X > 150})
FINDING = "98% of its values are numbers (the others: '<0', '<2', '<1')"


@pytest.mark.parametrize(
    "kind",
    [
        lambda frame: frame,
        lambda frame: frame.cast({"x": pl.Categorical}),
        lambda frame: frame.lazy().filter(pl.col("z") >= 0),
        pl.DataFrame.to_pandas,
        lambda frame: frame.to_pandas().astype({"x": "category"}),
        lambda frame: dd.from_pandas(frame.to_pandas(), 3),
    ],
)
def test_the_note_has_the_share_the_others_and_the_way_out(kind, batch_size):
    batch_size(700)
    note = bs.screen(kind(TABLE), "y")["x"].note
    assert FINDING in note
    assert "cast it" in note
    assert "identifier" not in note


def test_every_result_says_so():
    for text in (
        bs.Binner().fit(TABLE, "y").bins_["x"].note,
        bs.describe(TABLE).table["note"][0],
        repr(bs.report(TABLE, "y", sections=["findings"])),
    ):
        assert FINDING in " ".join(text.split())
    few = TABLE.with_columns(
        x=pl.when(pl.col("y")).then(pl.int_range(4000) % 15).otherwise(3).cast(str)
    )
    assert "all its values are numbers" in bs.describe(few).table["note"][0]


def test_a_file_with_one_padded_number(tmp_path):
    TABLE.with_columns(x=pl.Series(["0125", *map(str, X[1:].astype(int))])).write_csv(
        tmp_path / "t.csv"
    )
    assert (
        "99.9% of its values are numbers (the others: '0125')"
        in bs.screen(tmp_path / "t.csv", "y")["x"].note
    )


def test_words_among_python_numbers():
    frame = pd.DataFrame({"x": [*X[1:], "n.a."], "y": X > 150, "z": X})
    assert (
        "99.9% of its values are numbers (the others: 'n.a.')"
        in bs.screen(frame, "y").skipped["reason"][0]
    )


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (TEXT, {"nominal": "x"}),
        (["1", "2", "3", "4+"] * 1000, {}),
        ([f"{n:08}" for n in range(4000)], {}),
        ([f"10.0.{n % 200}.1" for n in range(4000)], {}),
        ([str(n) if n % 3 == 0 else "none" for n in range(4000)], {}),
    ],
)
def test_levels_codes_and_words_get_no_such_note(values, options):
    summary = bs.target_summary(TABLE.with_columns(x=pl.Series(values)), "y", "x", **options)
    assert "numbers" not in (summary.note or "")
