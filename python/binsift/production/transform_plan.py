"""Applies a fitted model to a table: in memory, as a Polars query, or partition by partition."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from binsift.backends.date_parts import ColumnsWithDateParts
from binsift.backends.table import Table
from binsift.binning.bins import Bins, Output, met_missing
from binsift.errors import DataError
from binsift.input import forms
from binsift.input.schema import Schema
from binsift.mapping import assign, expression, unseen
from binsift.mapping.bin_mapping import date_parts_of
from binsift.ndarrays import Floats
from binsift.production import frames
from binsift.production.fitted_table import Model
from binsift.production.frames import Container, NewColumn

type Unseen = Literal["neutral", "error", "allow"]

# A smaller frame may well hold nothing but a new level.
MANY_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Application:
    """A model with the choices of one call of `transform`. It is a back end's `Transform`.

    Attributes:
        model: The fitted bins.
        outputs: The columns to make.
        total: The name of a last column that adds up the others, if there is to be one.
        unseen: What to do with values that were not met in fitting.
        n_jobs: The threads to use in memory.
        container: The kind of frame to give in memory.
        cross_fitted: For some outputs, values that replace their own wherever they are not NaN.
    """

    model: Model
    outputs: Sequence[Output]
    total: str | None
    unseen: Unseen
    n_jobs: int | None
    container: Container
    cross_fitted: Mapping[str, Floats] = field(default_factory=dict)

    def of_frame(self, data: Any, schema: Schema) -> Any:
        """Transform a frame or an array in memory."""
        outputs, table = self.outputs, Table.open(data, schema)
        names = frames.arranged(schema.names, self.replaced(), self.total)
        columns = ColumnsWithDateParts(
            table, date_parts_of(mappings := self.model.selected_mappings)
        )
        readers = {
            name: assign.bind(assign.template(columns, name, mapping), mapping)
            for name, mapping in mappings.items()
        }
        block = np.empty((len(outputs), table.height), storage := _storage(outputs))
        # In the order of the output, so that an array needs no second copy.
        positions = {name: position for position, name in enumerate(names)}
        in_order = sorted((output.name for output in outputs), key=positions.__getitem__)
        values = dict(zip(in_order, block, strict=True))
        jobs = [(readers[o.bins.feature], o.coded(storage), values[o.name]) for o in outputs]
        for output, unassigned in zip(
            outputs, assign.fill(jobs, forms.thread_count(self.n_jobs)), strict=True
        ):
            self._guard(output.bins, readers[output.bins.feature], unassigned)
        for name, held_out in self.cross_fitted.items():
            np.copyto(values[name], held_out, where=~np.isnan(held_out))
        made = [NewColumn(output.name, values[output.name], output.labels) for output in outputs]
        if self.total is not None:
            made.append(
                NewColumn(self.total, sum((m.values for m in made[1:]), made[0].values + 0))
            )
        return frames.rebuild(data, table, names, made, self.container)

    def of_query(self, frame: pl.LazyFrame, keys: Collection[str] = ()) -> pl.LazyFrame:
        """Return the query that transforms `frame`. Its `keys` stay, though they were fitted."""
        types = frame.collect_schema()
        made = {expr.meta.output_name(): expr for expr in self.exprs(types)}
        made |= {name: expression.column(name) for name in keys}
        replaced = self.replaced() | {key: [key] for key in keys}
        names = frames.arranged(types.names(), replaced, self.total)
        return frame.select(made.get(name, expression.column(name)) for name in names)

    def for_partitions(self, empty: Table, is_typed: Callable[[str], bool]) -> Self:
        """Refuse columns of a wrong type now, and return a copy for workers to run."""
        for name, mapping in self.model.selected_mappings.items():
            if not (mapping.date_part or mapping.is_empty) and is_typed(name):
                mapping.comparison_type(name, assign.template(empty, name, mapping).dtype)
        # One partition may well hold nothing but a new level.
        unseen: Unseen = "error" if self.unseen == "error" else "allow"
        return replace(self, unseen=unseen, n_jobs=1, container="default")

    def exprs(self, types: Mapping[str, pl.DataType]) -> list[pl.Expr]:
        """Return an expression for each output, for columns of these `types` where known."""
        exprs = [
            output.expr(types.get(output.source), refuse=self.unseen == "error")
            for output in self.outputs
        ]
        return exprs if self.total is None else [*exprs, sum(exprs[1:], exprs[0]).alias(self.total)]

    def replaced(self) -> dict[str, list[str]]:
        """The names of the output columns that take the place of each fitted one."""
        model = self.model
        own: dict[str, list[str]] = {name: [] for name in model.bins}
        for output in self.outputs:
            own[output.bins.feature].append(output.name)
        # A date stays if only its parts were fitted.
        return {
            name: [name] * (name not in own) + [new for each in fitted for new in own[each]]
            for name in model.inputs
            if (fitted := model.derived_from(name))
        }

    def _guard(
        self, bins: Bins, source: assign.BoundMapping, unassigned: assign.Unassigned
    ) -> None:
        rows, refuse = unassigned.rows, self.unseen == "error"
        if refuse and unassigned.missing and not met_missing(bins):
            raise DataError(
                f"column {bins.feature!r} is missing in {unassigned.missing:,} of {rows:,} rows, but "
                "never was in fitting, and unseen='error'"
            )
        # A month that was not met in fitting is no change of spelling.
        is_guarded = self.unseen == "neutral" and rows >= MANY_ROWS and not source.mapping.date_part
        if (refuse and unassigned.unseen) or (
            is_guarded and unseen.is_respelled(source.mapping, unassigned)
        ):
            way_out = (
                "unseen='error' refuses them" if refuse else "if they are right, set unseen='allow'"
            )
            raise unseen.refusal(
                bins.feature, source.mapping, unseen.inspect(source, 1)[1], way_out
            )


def _storage(outputs: Sequence[Output]) -> type[np.generic]:
    """The type of array for outputs of one kind. Labels are stored as their numbers."""
    if all(isinstance(output.values[0], float) for output in outputs):
        return np.float64
    are_few_labels = all(output.labels and len(output.labels) < 256 for output in outputs)
    return np.uint8 if are_few_labels else np.uint32
