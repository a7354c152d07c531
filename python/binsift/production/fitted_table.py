"""All that a fit leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from binsift.binning.bins import Bins
from binsift.binning.fitted import IDENTIFIER
from binsift.input.options import Task
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.kinds import TargetKind, kind_named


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
    # How the text file that it was fitted on spelled its values, as options of `read`.
    read_options: Mapping[str, Any]
    # What the rows were taken to come in units of, and all that was found in the table as a whole.
    unit: str | None
    notes: tuple[str, ...]

    @property
    def kind(self) -> TargetKind:
        return kind_named(self.task, self.classes)

    @property
    def mappings(self) -> dict[str, BinMapping]:
        return {name: bins.mapping for name, bins in self.bins.items()}

    @property
    def selected_mappings(self) -> dict[str, BinMapping]:
        return {name: self.bins[name].mapping for name in self.selected}

    @property
    def keys(self) -> list[str]:
        """The fitted columns that only name rows or units, by which tables can be joined."""
        return [
            name
            for name, bins in self.bins.items()
            if (bins.note or "").startswith(IDENTIFIER)
            or (name == self.unit and bins.mapping.size < 2)
        ]

    def derived_from(self, name: str) -> list[str]:
        """The fitted columns that are this one of the table, or parts of it."""
        return self._by_source.get(name, [])

    @cached_property
    def _by_source(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, mapping in self.mappings.items():
            found.setdefault(mapping.source(name), []).append(name)
        return found
