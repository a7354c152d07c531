"""One fit: from the user's table and an estimator's keywords to a `FittedTable`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from binsift.backends.base import Backend
from binsift.backends.libraries import opened
from binsift.backends.registry import is_frame, open_table
from binsift.binning.bins import Bins
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import ColumnOutcome, Fitter
from binsift.binning.setup import NO_TARGET, Setup, explicit_names
from binsift.errors import ConstraintError, DataError, OptionError
from binsift.input import arrays, dtypes, forms
from binsift.input.column import attempt
from binsift.input.dates import source_columns
from binsift.input.options import Keywords, Options
from binsift.io.text.inference import Hint
from binsift.mapping.bin_mapping import date_parts_of
from binsift.production import frames
from binsift.production.fitted_table import FittedTable
from binsift.targets.notes import target_notes

# A missing bin with fewer rows says nothing that could be relied on.
NEUTRAL_ROWS = 5
# The keywords that refer to columns.
_NAMING = ("columns", "exclude", "nominal", "ordinal", "per_column", "hierarchy", "unit")

# A table that further rows must match: a finished fit for `rebin`, or one under way for validation.
type _Earlier = FittedTable | TrainingSet


@dataclass(frozen=True)
class TrainingSet:
    """A table that is ready to be fitted.

    Attributes:
        fitter: The rows, with their target encoded.
        setup: The table, and the checked options.
        params: The estimator's keywords, with an array's columns named.
        inputs: The table's columns, except those behind the target.
        names: The columns to fit.
        named: Whether the table has names for its columns, all of them strings.
    """

    fitter: Fitter
    setup: Setup
    params: Mapping[str, Any]
    inputs: Sequence[str]
    names: Sequence[str]
    named: bool

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]) -> TrainingSet:
        """Open the table `X`, check the estimator's `params`, and read the target."""
        has_labels = is_frame(data := opened(X))
        backend = open_table(data if has_labels else arrays.as_matrix(data))
        if not backend.schema.names:
            raise DataError(
                f"the table has 0 feature(s) (shape=({len(backend.data)}, 0)) "
                "while a minimum of 1 is required."
            )
        named = has_labels and all(isinstance(label, str) for label in backend.labels_of(data))
        params = params if has_labels else with_positions_named(params)
        return cls._open(backend, y, sample_weight, params, named, None)

    @classmethod
    def matching(
        cls, earlier: _Earlier, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]
    ) -> TrainingSet:
        """Open further rows of an `earlier` table. `params` must refer to columns by name."""
        backend = frames.open_matched(X, earlier.inputs, earlier.named, "the binner")
        if isinstance(earlier, FittedTable):
            date_parts, task, event = date_parts_of(earlier.mappings), earlier.task, earlier.event
        else:
            date_parts, target = earlier.setup.backend.schema.date_parts, earlier.fitter.target
            task, event = target.kind.task, target.event
        backend.schema.require(source_columns(params["columns"], date_parts), "a fitted column")
        backend.schema = backend.schema.with_date_parts(date_parts)
        # Given bins and validation rows are only counted, so nothing is to be inferred anew.
        pinned = {"unit": False, "exclude": None, "task": task, "event": event, "date_parts": False}
        return cls._open(backend, y, sample_weight, params | pinned, earlier.named, earlier)

    @classmethod
    def _open(
        cls,
        backend: Backend,
        y: Any,
        sample_weight: Any,
        params: dict[str, Any],
        named: bool,
        earlier: _Earlier | None,
    ) -> TrainingSet:
        """Check `params` and read the target. A text file is read as any `earlier` table was."""
        if sample_weight is not None:
            if params["weights"] is not None:
                raise OptionError("sample_weight= means the same as weights=; give only one")
            params = params | {"weights": sample_weight}
        keywords = {k: v for k, v in params.items() if k in Keywords.__annotations__}
        hints = read_options = None
        if earlier and backend.takes_hints:
            hints, read_options = earlier.hints, earlier.read_options
        target = NO_TARGET if y is None else y
        setup = Setup.of(backend, target, keywords, None, hints, read_options)
        setup = setup.with_clusters(params.get("unit", False), params["exclude"], defer=True)
        names = setup.columns_to_fit(params["columns"], params["exclude"])
        # Validation rows are only counted, never sketched.
        setup, fitter = setup.fitter(names, sketch=not isinstance(earlier, TrainingSet))
        inputs = [name for name in backend.schema.names if setup.roles.get(name) != "target"]
        return cls(fitter, setup, params, inputs, names, named)

    @property
    def options(self) -> Options:
        """The checked options."""
        return self.setup.options

    @property
    def read_options(self) -> Mapping[str, Any]:
        """How a text file spelled its values, as options of `read`."""
        return self.setup.backend.read_options

    @property
    def hints(self) -> dict[str, Hint]:
        """How to read the columns to fit from another text file."""
        as_text: Hint = "text" if self.setup.backend.is_text else "verbatim"
        columns = (attempt(self.fitter.feed.columns.levels, name) for name in self.names)
        readable = (column for column in columns if not isinstance(column, str))
        return {c.name: as_text if dtypes.is_text(c.dtype) else "value" for c in readable}

    def fitted_table(self, outcomes: Iterable[ColumnOutcome]) -> FittedTable:
        """Collect `outcomes`, with every column selected. Raise the error of an essential one."""
        target, fitted, skipped = self.fitter.target, {}, []
        asked_for = {*explicit_names(self.params["columns"]), *self.options.per_column}
        for outcome in outcomes:
            if isinstance(outcome, FittedColumn):
                fitted[outcome.name] = production_bins(outcome)
            elif isinstance(outcome.error, ConstraintError) or outcome.name in asked_for:
                raise outcome.error
            else:
                skipped.append(outcome)
        if not fitted:
            raise skipped[0].error if skipped else DataError("there is no column left to bin")
        bins = {name: fitted[name] for name in self.names if name in fitted}
        return FittedTable(
            bins=bins,
            selected=tuple(bins),
            skipped={column.name: column.reason for column in skipped},
            inputs=tuple(self.inputs),
            named=self.named,
            task=target.kind.task,
            classes=tuple(target.labels),
            event=target.event,
            weighted=not (self.options.weights is None and self.options.frequency is None),
            n_effective=target.n_effective,
            n_dropped=target.n_dropped,
            read_options=self.read_options,
            unit=target.clusters.name if target.clusters else None,
            notes=tuple(target_notes(target)),
        )


def production_bins(fitted: FittedColumn) -> Bins:
    """Return a column's bins for production, in which a tiny missing bin is neutral."""
    bins = fitted.bins
    if bins.has_missing and fitted.fit.missing_rows < NEUTRAL_ROWS:
        return replace(bins, statistics=bins.statistics.with_last_neutral())
    return bins


def with_positions_named(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords `params`, with names in place of the positions of an array's columns."""
    return {k: positions_as_names(v) if k in _NAMING else v for k, v in params.items()}


def positions_as_names(value: Any) -> Any:
    """Turn the position 3 of an array's column into "x3": alone, in a list, or as a dict's key."""
    if isinstance(value, Mapping):
        return {positions_as_names(key): item for key, item in value.items()}
    if forms.is_list(value):
        return list(map(positions_as_names, value))
    return f"x{value}" if isinstance(value, Integral) and not isinstance(value, bool) else value
