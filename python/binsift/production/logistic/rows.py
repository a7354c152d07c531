"""The `data=` of a scorecard as arrays: WoE, raw values, the target and any weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from binsift.backends.date_parts import ColumnsWithDateParts
from binsift.backends.libraries import materialized
from binsift.backends.table import Table
from binsift.binning.bins import Bins
from binsift.errors import DataError, OptionError
from binsift.forks import require_engine
from binsift.input.column import attempt
from binsift.input.schema import is_name
from binsift.mapping import assign
from binsift.mapping.bin_mapping import date_parts_of
from binsift.ndarrays import Floats
from binsift.production.fitted_table import FittedTable
from binsift.production.logistic.reading import Logistic, class_key, output_order, woe_values
from binsift.production.transformer import Transformer


@dataclass(frozen=True)
class ScorecardRows:
    """A table in memory, for checking a logistic model of its WoE columns."""

    columns: ColumnsWithDateParts
    # The WoE columns in the order that `transform` gives for this table.
    order: tuple[str, ...]
    # 1 for the event, 0 for the other class and NaN for a missing target; None without a target.
    events: Floats | None
    weights: Floats | None
    height: int

    @classmethod
    def read(cls, data: Any, binner: Transformer, logistic: Logistic) -> ScorecardRows:
        """Read `data`: a table, `(X, y)` or `(X, y, sample_weight)`."""
        require_engine("data=")
        parts = data if isinstance(data, tuple) else (data, None)
        if len(parts) not in (2, 3):
            raise OptionError("data= must be a table, (X, y) or (X, y, sample_weight)")
        X, y, weights = (*parts, None)[:3]
        backend = binner._open(materialized(binner._open(X, "target").as_frame()))
        table, fitted = Table.open(backend.data, backend.schema), binner._fitted_table
        if not table.height:
            raise DataError("data= has no rows")
        weights = _weights(table, materialized(weights), binner)
        events = _target(table, materialized(y), fitted, logistic)
        columns = ColumnsWithDateParts(table, date_parts_of(fitted.selected_mappings))
        order = output_order(fitted, table.schema.names)
        return cls(columns, order, events, weights, table.height)

    def woe(self, bins: Bins) -> Floats:
        """Return the WoE that `bins` give each row."""
        column = assign.template(self.columns, bins.feature, bins.mapping)
        return assign.look_up(assign.bind(column, bins.mapping), woe_values(bins), 1)

    def raw(self, feature: str) -> Floats | None:
        """Return a column's raw values, if they are numbers that a model could be fitted on."""
        column = attempt(self.columns.column, feature)
        if isinstance(column, str) or not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
            return None
        values = column.series.cast(pl.Float64).to_numpy()
        return values if np.isfinite(values).all() else None


def _weights(table: Table, sample_weight: Any, binner: Transformer) -> Floats | None:
    """Return `sample_weight`, or else the product of the binner's weights that `table` has."""
    sources = [sample_weight]
    if sample_weight is None:
        options = (getattr(binner, option) for option in ("weights", "frequency"))
        sources = [name for name in options if is_name(name) and str(name) in table.schema.names]
    if not sources:
        return None
    factors = (table.resolve(source, "weights").series for source in sources)
    numbers = [factor.cast(pl.Float64, strict=False).to_numpy() for factor in factors]
    weights: Floats = np.nan_to_num(np.prod(numbers, 0))
    if weights.min() < 0 or not weights.any():
        raise DataError("the weights in data= must be numbers, none negative and not all zero")
    return weights


def _target(table: Table, y: Any, fitted: FittedTable, logistic: Logistic) -> Floats | None:
    """Return the events in `y`, or else in the one new column that holds the bins' classes."""
    classes = sorted(map(class_key, fitted.classes), key=lambda key: key == class_key(fitted.event))
    if y is not None:
        labels = table.resolve(y, "target").series
        for labelling in (classes, logistic.classes):
            if (events := _events(labels, labelling)) is not None:
                return events
        examples = labels.unique(maintain_order=True).head(5).to_list()
        raise DataError(
            f"the target in data= has values such as {examples}, but the bins have the classes "
            f"{list(fitted.classes)}; give the target of their fit"
        )
    columns = (attempt(table.column, n) for n in table.schema.names if n not in fitted.inputs)
    by_name = {c.name: _events(c.series, classes) for c in columns if not isinstance(c, str)}
    names = [name for name, events in by_name.items() if events is not None]
    if len(names) > 1:
        raise DataError(f"any of {names} could be the target in data=; pass data=(table, name)")
    return by_name[names[0]] if names else None


def _events(labels: pl.Series, classes: Sequence[object]) -> Floats | None:
    """Return each label's index among the two `classes`, or None if there are other labels."""
    labels = (labels.fill_nan(None) if labels.dtype.is_float() else labels).cast(pl.String)
    keys = {text: class_key(text) for text in labels.drop_nulls().unique().head(10)}
    if not keys or not set(keys.values()) <= set(classes):
        return None
    indices = {text: classes.index(key) for text, key in keys.items()}
    return labels.replace_strict(indices, default=None, return_dtype=pl.Float64).to_numpy()
