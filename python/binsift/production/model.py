"""All that a fit leaves behind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from binsift.feeds.csv import Hint
from binsift.input.options import Task
from binsift.results.bins import Bins


@dataclass(frozen=True)
class Model:
    """The bins of a table's columns, and the facts about the table that using them takes."""

    bins: Mapping[str, Bins]
    # The binned columns that are kept. The others are dropped from the output.
    selected: tuple[str, ...]
    skipped: Mapping[str, str]
    # The table's columns, bar those behind the target.
    inputs: tuple[str, ...]
    # Whether those names were the table's own, and strings.
    named: bool
    # None without a target.
    task: Task | None
    classes: tuple[str, ...]
    event: Any
    # Whether the rows had weights or frequencies.
    weighted: bool
    n_effective: int
    n_dropped: int

    @property
    def hints(self) -> dict[str, Hint]:
        """How to read the fitted columns from a text file, to get values like those fitted on."""
        return {name: bins._rule.hint for name, bins in self.bins.items()}
