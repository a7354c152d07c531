"""What results say about their target, and about the columns that they lack."""

from collections.abc import Container, Iterable, Mapping
from typing import Any, cast

import polars as pl

from binsift.errors import ColumnNotFoundError, suggest
from binsift.input.options import Criterion, Task
from binsift.results.display import Displayable
from binsift.targets.notes import target_notes
from binsift.targets.target import Target


class Result(Displayable):
    """The base of every result about one target."""

    def __init__(self, target: Target) -> None:
        self._target = target

    @property
    def target(self) -> str:
        """The target's name.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "age").target
            'defaulted'
        """
        return self._target.name

    @property
    def task(self) -> Task:
        """The kind of target: "classification" or "regression".

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "age").task
            'classification'
        """
        return cast("Task", self._target.kind.task)

    @property
    def event(self) -> Any:
        """Of two classes, the one whose rate is reported; otherwise None.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "age").event
            True
        """
        return self._target.event

    @property
    def criterion(self) -> Criterion:
        """The penalty behind `delta_aic` and `score`: "aic", "bic", "aicc" or "iv".

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "age").criterion
            'aic'
        """
        return self._target.criterion

    @property
    def n_effective(self) -> int:
        """The number of rows used, counted by their frequency.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": [1, 2, 3, 4], "y": [True, False, True, None]})
            >>> bs.screen(table, "y").n_effective
            3
        """
        return self._target.n_effective

    @property
    def n_dropped(self) -> int:
        """The number of rows left out, for a missing target or a weight of zero.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": [1, 2, 3, 4], "y": [True, False, True, None]})
            >>> bs.screen(table, "y").n_dropped
            1
        """
        return self._target.n_dropped

    @property
    def n_units(self) -> int | None:
        """The number of units of dependent rows, if the score allows for any; otherwise None.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "age", unit="noise_branch").n_units
            200
        """
        return self._target.clusters.count if self._target.clusters else None

    @property
    def unit(self) -> str | None:
        """What makes rows dependent: the key columns or "distinct_rows"; None if nothing does.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "age", unit="noise_branch").unit
            'noise_branch'
        """
        return self._target.clusters.name if self._target.clusters else None

    @property
    def notes(self) -> list[str]:
        """Sentences about the table as a whole: dependent rows, a heavy tail, or a tiny class.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"x": range(21), "y": ["a", "b"] * 10 + ["B"]})
            >>> bs.target_summary(table, "y", "x").notes
            ["'y' has a class of under 5 rows, perhaps by mistake: 'B' (1)."]
        """
        return target_notes(self._target)

    @property
    def given(self) -> list[str]:
        """The names of the columns of `given=`; an empty list without it.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", "age", given="grade").given
            ['grade']
        """
        return list(self._target.strata.labels) if self._target.strata else []

    def _facts(self) -> dict[str, Any]:
        names = ("target", "task", "event", "criterion", "n_effective", "n_dropped")
        optional = [name for name in ("unit", "n_units", "given", "notes") if getattr(self, name)]
        return {name: getattr(self, name) for name in (*names, *optional, *self._FACTS)}


def skipped_table(reasons: Mapping[str, str]) -> pl.DataFrame:
    """Return a row for each column that could not be analysed: `feature` and `reason`."""
    return pl.DataFrame(list(reasons.items()), {"feature": str, "reason": str}, orient="row")


def not_in_result(
    name: str, present: Iterable[str], skipped: Mapping[str, str], predicate: str
) -> ColumnNotFoundError:
    """Return the error for asking a result about a column that is not `present` in it.

    `predicate` follows the column's name in the message, as in "was not screened".
    """
    if name in skipped:
        return ColumnNotFoundError(f"column {name!r} was skipped: {skipped[name]}")
    return ColumnNotFoundError(f"column {name!r} {predicate}{suggest(name, present)}")


def unused_name(name: str, taken: Container[str], suffix: str) -> str:
    """Return `name`, with `suffix` in brackets as often as it takes not to be `taken`."""
    while name in taken:
        name += f" ({suffix})"
    return name


class Skipping:
    """A mixin for a result that lists the columns which it could not analyse."""

    _skipped: Mapping[str, str]

    @property
    def skipped(self) -> pl.DataFrame:
        """A row for each column that took no part: `feature` and `reason`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> bs.screen(loans, "defaulted", ["age", "defaulted"]).skipped.rows()
            [('defaulted', 'it is used as target')]
        """
        return skipped_table(self._skipped)
