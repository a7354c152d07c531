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
    """A result about one target."""

    def __init__(self, target: Target) -> None:
        self._target = target

    @property
    def target(self) -> str:
        """The target's name."""
        return self._target.name

    @property
    def task(self) -> Task:
        """Either "classification" or "regression"."""
        return cast("Task", self._target.kind.task)

    @property
    def event(self) -> Any:
        """Of two classes, the one whose rate is reported; otherwise None."""
        return self._target.event

    @property
    def criterion(self) -> Criterion:
        """The penalty behind `delta_aic` and `score`."""
        return self._target.criterion

    @property
    def n_effective(self) -> int:
        """The number of rows used, counted by their frequency."""
        return self._target.n_effective

    @property
    def n_dropped(self) -> int:
        """The number of rows left out, for a missing target or a weight of zero."""
        return self._target.n_dropped

    @property
    def n_units(self) -> int | None:
        """The number of units among the rows used, if the score allows for any."""
        return self._target.clusters.count if self._target.clusters else None

    @property
    def unit(self) -> str | None:
        """What makes those units: their key columns, or "distinct_rows"."""
        return self._target.clusters.name if self._target.clusters else None

    @property
    def notes(self) -> list[str]:
        """What was found in the table as a whole, such as dependent rows or a heavy tail."""
        return target_notes(self._target)

    @property
    def given(self) -> list[str]:
        """The columns of `given=`."""
        return list(self._target.strata.labels) if self._target.strata else []

    def _facts(self) -> dict[str, Any]:
        names = ("target", "task", "event", "criterion", "n_effective", "n_dropped")
        asked = [name for name in ("unit", "n_units", "given", "notes") if getattr(self, name)]
        return {name: getattr(self, name) for name in (*names, *asked, *self._FACTS)}


def skipped_table(reasons: Mapping[str, str]) -> pl.DataFrame:
    """A row for each column that could not be analysed."""
    return pl.DataFrame(list(reasons.items()), {"feature": str, "reason": str}, orient="row")


def absent(
    name: str, known: Iterable[str], skipped: Mapping[str, str], how: str
) -> ColumnNotFoundError:
    """The error for asking a result about a column that is not among those `known` to it."""
    if name in skipped:
        return ColumnNotFoundError(f"column {name!r} was skipped: {skipped[name]}")
    return ColumnNotFoundError(f"column {name!r} {how}{suggest(name, known)}")


def unused(name: str, taken: Container[str], suffix: str) -> str:
    """A name for a user's column in a result's table, which has these names already."""
    while name in taken:
        name += f" ({suffix})"
    return name


class Skipping:
    """A result for which some columns may not have been analysed."""

    _skipped: Mapping[str, str]

    @property
    def skipped(self) -> pl.DataFrame:
        """The columns that took no part, a row each: `feature` and `reason`."""
        return skipped_table(self._skipped)
