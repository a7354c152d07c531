"""All that fitting the bins of a table leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from binsift.binning.bins import Bins
from binsift.binning.fitted import IDENTIFIER
from binsift.input.options import Task
from binsift.io.text.inference import Hint
from binsift.mapping.bin_mapping import BinMapping, text_hints
from binsift.targets.kinds import TargetKind, kind_named


@dataclass(frozen=True)
class FittedTable:
    """The bins of a table's columns, and the facts about the table that using them takes.

    Attributes:
        bins: The bins of each fitted column.
        selected: The fitted columns that are put out. The others are dropped from the output.
        skipped: The columns that could not be binned, each with the reason.
        inputs: The table's columns, except those behind the target.
        named: Whether the table had names for its columns, all of them strings.
        task: The task; None without a target.
        classes: The labels of the target's classes.
        event: Of two classes, the event.
        weighted: Whether the rows had weights or frequencies.
        n_effective: The rows that took part, counted by their frequency.
        n_dropped: The rows that lacked the target or had no weight.
        read_options: How a text file that was fitted on spelled its values, as options of `read`.
        unit: What made the clusters of rows, if there were any.
        notes: What was found in the table as a whole.
    """

    bins: Mapping[str, Bins]
    selected: tuple[str, ...]
    skipped: Mapping[str, str]
    inputs: tuple[str, ...]
    named: bool
    task: Task | None
    classes: tuple[str, ...]
    event: Any
    weighted: bool
    n_effective: int
    n_dropped: int
    read_options: Mapping[str, Any]
    unit: str | None
    notes: tuple[str, ...]

    @property
    def kind(self) -> TargetKind:
        """The kind of the target."""
        return kind_named(self.task, self.classes)

    @property
    def mappings(self) -> dict[str, BinMapping]:
        """The mapping of each fitted column."""
        return {name: bins.mapping for name, bins in self.bins.items()}

    @property
    def selected_mappings(self) -> dict[str, BinMapping]:
        """The mapping of each selected column."""
        return {name: self.bins[name].mapping for name in self.selected}

    @property
    def hints(self) -> dict[str, Hint]:
        """How to read the fitted columns from a text file."""
        return text_hints(self.mappings)

    @property
    def key_columns(self) -> list[str]:
        """The fitted columns that only name rows or clusters, by which tables can be joined."""
        return [
            name
            for name, bins in self.bins.items()
            if (bins.note or "").startswith(IDENTIFIER)
            or (name == self.unit and bins.mapping.size < 2)
        ]

    def derived_from(self, name: str) -> list[str]:
        """Return the fitted columns that read the input `name`: itself, and any parts of a date."""
        return self._by_source.get(name, [])

    @cached_property
    def _by_source(self) -> dict[str, list[str]]:
        by_source: dict[str, list[str]] = {}
        for name, mapping in self.mappings.items():
            by_source.setdefault(mapping.source(name), []).append(name)
        return by_source
