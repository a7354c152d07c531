"""Generated tables whose truth is known."""

import numpy as np
import polars as pl

from binsift.forks import require_engine
from binsift.input.forms import check_integer

_GRADES = ["A", "B", "C", "D", "E"]
_PURPOSES = ["car", "education", "home", "medical", "small business", "travel"]
_FIRST_DAY = np.datetime64("2020-01-01")


def loans(rows: int = 10_000, seed: int = 0) -> pl.DataFrame:
    """Generate a table of made-up loans, with the target `defaulted` (true in about 15% of rows).

    The log-odds of a default are -2.9, plus:

    | column | type | effect on the log-odds |
    |---|---|---|
    | `debt_ratio` | Float64 | a threshold: +1.2 above 0.43 |
    | `age` | Int32 | a U shape: ((age - 48) / 30)^2 |
    | `income` | Float64 | -0.5 ln(income / 50,000); missing in 8% of rows, where it is +0.6 |
    | `grade` | Enum | -0.6, -0.3, 0, +0.3, +0.6 from A to E |
    | `purpose` | String | +0.7 for "small business" |
    | `secured`, `channel` | Boolean, Categorical | an interaction: see below |

    The interaction is +0.5 for secured online loans and unsecured branch loans, and -0.5 for the
    rest, so neither column says anything alone.

    `loan_id` is a unique identifier. `noise_number` (5% missing), `noise_count`, `noise_date` and
    `noise_branch` (200 levels) have no effect. All columns but the target are independent.

    Args:
        rows: The number of rows.
        seed: The seed of the random numbers. The same `rows` and `seed` give the same table.

    Returns:
        A Polars frame of the 13 columns named above.

    Raises:
        OptionError: `rows` or `seed` is not a whole number of at least 0.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> loans.shape, loans["defaulted"].sum()
        ((2000, 13), 295)
    """
    check_integer("rows", rows, 0)
    check_integer("seed", seed, 0)
    require_engine("a generated table")
    rng = np.random.default_rng(seed)
    debt_ratio = rng.beta(2, 4, rows)
    age = rng.integers(18, 79, rows, dtype=np.int32)
    income = np.round(50_000 * rng.lognormal(0, 0.6, rows), 2)
    income[rng.random(rows) < 0.08] = np.nan
    grade = rng.integers(len(_GRADES), size=rows)
    purpose = rng.integers(len(_PURPOSES), size=rows)
    secured, online = rng.random((2, rows)) < 0.5
    log_odds = (
        -2.9
        + 1.2 * (debt_ratio > 0.43)
        + ((age - 48) / 30) ** 2
        + np.where(np.isnan(income), 0.6, -0.5 * np.log(income / 50_000))
        + 0.3 * (grade - 2)
        + 0.7 * (purpose == _PURPOSES.index("small business"))
        + np.where(secured == online, 0.5, -0.5)
    )
    noise = np.where(rng.random(rows) < 0.05, np.nan, rng.normal(size=rows))
    branches = pl.Series([f"branch {number:03}" for number in range(200)])
    return pl.DataFrame(
        {
            "loan_id": "L" + pl.Series(rng.permutation(rows)).cast(pl.String).str.zfill(8),
            "debt_ratio": debt_ratio,
            "age": age,
            "income": pl.Series(income, nan_to_null=True),
            "grade": pl.Series(_GRADES, dtype=pl.Enum(_GRADES)).gather(grade),
            "purpose": pl.Series(_PURPOSES).gather(purpose),
            "secured": secured,
            "channel": pl.Series(["branch", "online"], dtype=pl.Categorical).gather(1 * online),
            "noise_number": pl.Series(noise, nan_to_null=True),
            "noise_count": rng.poisson(3, rows),
            "noise_date": _FIRST_DAY + rng.integers(1826, size=rows).astype("m8[D]"),
            "noise_branch": branches.gather(rng.integers(200, size=rows)),
            "defaulted": rng.random(rows) < 1 / (1 + np.exp(-log_odds)),
        }
    )
