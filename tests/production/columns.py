"""A column of every type, and awkward text, for the tests of transform and of SQL."""

import math

import numpy as np
import polars as pl

ROWS = 3000
NASTY = [
    "it's",
    'say "no"',
    "back\\slash",
    "end\\",
    "'); DROP TABLE t; --",
    "",
    " ",
    "年齢",
    "a\nb",
    "%s ?",
]
NAMES = [*NASTY[:5], "*", "^a$", "a.b", "select", "年齢"]


def steps(rng):
    return pl.Series(rng.integers(-400, 400, ROWS))


def times(unit, zone=None):
    return lambda rng: (steps(rng) * 1_234_567 + 10**12).cast(pl.Datetime(unit, zone))


COLUMNS = {
    "float64": lambda rng: pl.Series(rng.normal(size=ROWS)),
    "tiny": lambda rng: pl.Series(rng.normal(size=ROWS) * 1e-30),
    "close": lambda rng: 1 + steps(rng) // 40 * 2**-52,
    "float32": lambda rng: (steps(rng) / 10).cast(pl.Float32),
    "infinite": lambda rng: pl.Series(rng.choice([-np.inf, 0.0, 1.5, np.inf], ROWS)),
    "int8": lambda rng: (steps(rng) // 4).cast(pl.Int8),
    "int64": lambda rng: steps(rng) + 2**60,
    "decimal": lambda rng: (steps(rng) / 100).cast(pl.Decimal(9, 2)),
    "date": lambda rng: steps(rng).cast(pl.Date),
    "ms": times("ms"),
    "ns": times("ns"),
    "zoned": times("us", "Asia/Tokyo"),
    "time": lambda rng: ((steps(rng) + 400) * 10**11).cast(pl.Time),
    "duration": lambda rng: (steps(rng) * 1001).cast(pl.Duration("us")),
    "boolean": lambda rng: steps(rng) > 0,
    "text": lambda rng: pl.Series(rng.choice(NASTY, ROWS)),
    "pooled": lambda rng: pl.Series(rng.zipf(1.5, ROWS).astype(str)),
    "categorical": lambda rng: pl.Series(rng.choice(NASTY, ROWS)).cast(pl.Categorical),
    "enum": lambda rng: pl.Series(rng.choice(NASTY[:-1], ROWS)).cast(pl.Enum(NASTY)),
}


def table_of(kind):
    rng = np.random.default_rng(len(kind))
    x = COLUMNS[kind](rng).alias("x").gather([row if row % 20 else None for row in range(ROWS)])
    rank = x.rank("dense").fill_null(1).to_numpy()
    return pl.DataFrame(
        {"x": x, "y": np.sin(7 * rank / rank.max()) * 3 + rng.logistic(size=ROWS) > 0}
    )


def edges(bins, dtype):
    """Each cut and its two neighbours, then a null."""
    cuts = pl.Series(bins.mapping.cuts, dtype=dtype if dtype.is_float() else pl.Int64)
    if dtype.is_float():
        near = [np.nextafter(cuts.to_numpy(), side) for side in (-math.inf, math.inf)]
        return pl.concat([cuts, *map(pl.Series, near), pl.Series([math.nan], dtype=dtype)])
    near = pl.concat([cuts, cuts - 1, cuts + 1])
    return (near.cast(pl.Decimal(9, 2)) / 100 if dtype.is_decimal() else near).cast(dtype)
