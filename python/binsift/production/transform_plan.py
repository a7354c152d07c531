"""Applies fitted bins to a table: in memory, as a Polars query, or partition by partition."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.backends.date_parts import ColumnsWithDateParts
from binsift.backends.table import Table
from binsift.binning.bins import Bins, Output, met_missing
from binsift.errors import DataError
from binsift.input import forms
from binsift.input.schema import Schema
from binsift.mapping import assign, expression, unseen
from binsift.mapping.assign import BoundMapping, Unassigned
from binsift.mapping.bin_mapping import date_parts_of
from binsift.ndarrays import Floats
from binsift.production import frames
from binsift.production.fitted_table import FittedTable
from binsift.production.frames import Container, NewColumn

type Unseen = Literal["neutral", "error", "allow"]

# A frame is checked for a change of spelling from this size on. A smaller one may well hold nothing
# but a new level.
MANY_ROWS = 1000


@dataclass(frozen=True, eq=False)
class TransformPlan:
    """Fitted bins and the choices of one call of `transform`, as a back end's `Transform`.

    Attributes:
        fitted: The fitted bins.
        outputs: The columns to make.
        total: The name of a last column that adds up the others, if there is to be one.
        unseen: What to do with values that were not met in fitting.
        n_jobs: The threads to use in memory.
        container: The kind of frame to give in memory.
        cross_fitted: For some outputs, values to use instead, wherever they are not NaN.
    """

    fitted: FittedTable
    outputs: Sequence[Output]
    total: str | None
    unseen: Unseen
    n_jobs: int | None
    container: Container
    cross_fitted: Mapping[str, Floats] = field(default_factory=dict)

    def of_frame(self, data: Any, schema: Schema) -> Any:
        """Transform a frame or an array in memory."""
        table = Table.open(data, schema)
        names = frames.output_names(schema.names, self.replacements(), self.total)
        values = self._compute(table, names)
        new = {out.name: NewColumn(values[out.name], out.labels) for out in self.outputs}
        if self.total is not None:
            first, *others = (column.values for column in new.values())
            new[self.total] = NewColumn(sum(others, first + 0))
        return frames.rebuild(data, table, names, new, self.container)

    def _compute(self, table: Table, names: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Return the values of each output. `names` are all columns of the result, in order."""
        outputs, mappings = self.outputs, self.fitted.selected_mappings
        columns = ColumnsWithDateParts(table, date_parts_of(mappings))
        sources = {
            name: assign.bind(assign.template(columns, name, mapping), mapping)
            for name, mapping in mappings.items()
        }
        storage = _storage(outputs)
        # The outputs lie in one block in the result's order, so that an array needs no second copy.
        positions = {name: position for position, name in enumerate(names)}
        in_order = sorted((output.name for output in outputs), key=positions.__getitem__)
        values = dict(zip(in_order, np.empty((len(outputs), table.height), storage), strict=True))
        jobs = [(sources[o.bins.feature], o.coded(storage), values[o.name]) for o in outputs]
        counts = assign.fill(jobs, forms.thread_count(self.n_jobs))
        for output, unassigned in zip(outputs, counts, strict=True):
            self._refuse_unseen(output.bins, sources[output.bins.feature], unassigned)
        for name, held_out in self.cross_fitted.items():
            np.copyto(values[name], held_out, where=~np.isnan(held_out))
        return values

    def of_query(self, frame: pl.LazyFrame, keys: Collection[str] = ()) -> pl.LazyFrame:
        """Return the query that transforms `frame`. Its `keys` stay, though they were fitted."""
        types = frame.collect_schema()
        exprs = {expr.meta.output_name(): expr for expr in self.exprs(types)}
        exprs |= {key: expression.column(key) for key in keys}
        replacements = self.replacements() | {key: [key] for key in keys}
        names = frames.output_names(types.names(), replacements, self.total)
        return frame.select(exprs.get(name, expression.column(name)) for name in names)

    def for_partitions(self, empty: Table, is_typed: Callable[[str], bool]) -> Self:
        """Refuse columns of a wrong type now, and return a copy for workers to run."""
        for name, mapping in self.fitted.selected_mappings.items():
            if not (mapping.date_part or mapping.is_empty) and is_typed(name):
                mapping.comparison_type(name, assign.template(empty, name, mapping).dtype)
        # One partition may well hold nothing but a new level.
        unseen: Unseen = "error" if self.unseen == "error" else "allow"
        return replace(self, unseen=unseen, n_jobs=1, container="default")

    def exprs(self, types: Mapping[str, pl.DataType]) -> list[pl.Expr]:
        """Return an expression for each output, for columns of these `types` where known."""
        refuse = self.unseen == "error"
        exprs = [output.expr(types.get(output.source), refuse=refuse) for output in self.outputs]
        return exprs if self.total is None else [*exprs, sum(exprs[1:], exprs[0]).alias(self.total)]

    def replacements(self) -> dict[str, list[str]]:
        """Return the names of the output columns that replace each input with fitted bins."""
        by_feature: dict[str, list[str]] = {feature: [] for feature in self.fitted.bins}
        for output in self.outputs:
            by_feature[output.bins.feature].append(output.name)
        replacements = {}
        for name in self.fitted.inputs:
            if features := self.fitted.derived_from(name):
                # A date stays if only its parts were fitted.
                kept = [] if name in by_feature else [name]
                replacements[name] = kept + [new for f in features for new in by_feature[f]]
        return replacements

    def _refuse_unseen(self, bins: Bins, source: BoundMapping, counts: Unassigned) -> None:
        """Refuse a column's unseen or missing values, if the option `unseen` rules them out."""
        mapping, is_strict = source.mapping, self.unseen == "error"
        if is_strict and counts.missing and not met_missing(bins):
            raise DataError(
                f"column {bins.feature!r} is missing in {counts.missing:,} of {counts.rows:,} "
                "rows, but never was in fitting, and unseen='error'"
            )
        # A month that was not met in fitting is no change of spelling.
        is_guarded = self.unseen == "neutral" and counts.rows >= MANY_ROWS and not mapping.date_part
        if is_strict and counts.unseen:
            remedy = "unseen='error' refuses them"
        elif is_guarded and unseen.is_respelled(mapping, counts):
            remedy = "if they are right, set unseen='allow'"
        else:
            return
        raise unseen.refusal(bins.feature, mapping, unseen.inspect(source, 1)[1], remedy)


def _storage(outputs: Sequence[Output]) -> type[np.generic]:
    """Return the type of array for outputs of one kind. Labels are stored as their numbers."""
    if all(isinstance(output.values[0], float) for output in outputs):
        return np.float64
    are_few_labels = all(output.labels and len(output.labels) < 256 for output in outputs)
    return np.uint8 if are_few_labels else np.uint32
