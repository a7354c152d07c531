"""One fit: from the user's table and keywords to a model."""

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
from binsift.binning.setup import NO_TARGET, Setup, spelled_out
from binsift.errors import ConstraintError, DataError, OptionError
from binsift.input import arrays, dtypes, forms
from binsift.input.column import attempt
from binsift.input.dates import source_columns
from binsift.input.options import Keywords, Options
from binsift.io.text.inference import Hint
from binsift.mapping.bin_mapping import date_parts_of, text_hints
from binsift.production import frames
from binsift.production.fitted_table import Model
from binsift.targets.notes import target_notes

# A missing bin with fewer rows says nothing that could be relied on.
NEUTRAL_ROWS = 5
# The keywords that name columns.
_NAMING = ("columns", "exclude", "nominal", "ordinal", "per_column", "hierarchy", "unit")


@dataclass(frozen=True)
class TrainingSet:
    """A table that is ready to be fitted."""

    fitter: Fitter
    setup: Setup
    params: Mapping[str, Any]
    inputs: Sequence[str]
    names: Sequence[str]
    named: bool

    @property
    def options(self) -> Options:
        return self.setup.options

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]) -> TrainingSet:
        """Check the estimator's `params`, and read the target."""
        has_labels = is_frame(data := opened(X))
        backend = open_table(data if has_labels else arrays.as_matrix(data))
        if not backend.schema.names:
            raise DataError(
                f"the table has 0 feature(s) (shape=({len(backend.data)}, 0)) "
                "while a minimum of 1 is required."
            )
        named = has_labels and all(isinstance(label, str) for label in backend.labels_of(data))
        params = params if has_labels else with_names(params)
        return cls._open(backend, y, sample_weight, params, named, None)

    @classmethod
    def like(
        cls, fitted: Model | TrainingSet, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]
    ) -> TrainingSet:
        """Further rows of a table that was `fitted` on. `params` must name columns by name."""
        backend = frames.matched(X, fitted.inputs, fitted.named, "the binner")
        parts = (
            date_parts_of(fitted.mappings)
            if isinstance(fitted, Model)
            else fitted.setup.backend.schema.date_parts
        )
        backend.schema.require(source_columns(params["columns"], parts), "a fitted column")
        backend.schema = backend.schema.with_date_parts(parts)
        target = fitted if isinstance(fitted, Model) else fitted.fitter.target
        # Given bins and validation rows are only counted.
        pinned = {
            "unit": False,
            "exclude": None,
            "task": target.kind.task,
            "event": target.event,
            "date_parts": False,
        }
        return cls._open(backend, y, sample_weight, params | pinned, fitted.named, fitted)

    @classmethod
    def _open(
        cls,
        backend: Backend,
        y: Any,
        sample_weight: Any,
        params: dict[str, Any],
        named: bool,
        fitted: Model | TrainingSet | None,
    ) -> TrainingSet:
        if sample_weight is not None:
            if params["weights"] is not None:
                raise OptionError("sample_weight= means the same as weights=; give only one")
            params = params | {"weights": sample_weight}
        keywords = {k: v for k, v in params.items() if k in Keywords.__annotations__}
        hints = read_options = None
        if fitted and backend.takes_hints:
            hints = text_hints(fitted.mappings) if isinstance(fitted, Model) else fitted.hints
            read_options = (
                fitted if isinstance(fitted, Model) else fitted.setup.backend
            ).read_options
        setup = Setup.of(
            backend, NO_TARGET if y is None else y, keywords, None, hints, read_options
        )
        setup = setup.with_clusters(params.get("unit", False), params["exclude"], later=True)
        names = setup.chosen(params["columns"], params["exclude"])
        # Validation rows are only counted, never sketched.
        setup, fitter = setup.fitter(names, sketch=not isinstance(fitted, TrainingSet))
        inputs = [name for name in backend.schema.names if setup.roles.get(name) != "target"]
        return cls(fitter, setup, params, inputs, names, named)

    @property
    def hints(self) -> dict[str, Hint]:
        """How to read these columns from another text file."""
        text: Hint = "text" if self.setup.backend.is_text else "verbatim"
        columns = (attempt(self.fitter.feed.columns.levels, name) for name in self.names)
        readable = (column for column in columns if not isinstance(column, str))
        return {each.name: text if dtypes.is_text(each.dtype) else "value" for each in readable}

    def model(self, outcomes: Iterable[ColumnOutcome]) -> Model:
        """The model of `outcomes`, with every column selected."""
        target, fitted, skipped = self.fitter.target, {}, []
        asked = {*spelled_out(self.params["columns"]), *self.options.per_column}
        for outcome in outcomes:
            if isinstance(outcome, FittedColumn):
                fitted[outcome.name] = bins_of(outcome)
            elif isinstance(outcome.error, ConstraintError) or outcome.name in asked:
                raise outcome.error
            else:
                skipped.append(outcome)
        if not fitted:
            raise skipped[0].error if skipped else DataError("there is no column left to bin")
        bins = {name: fitted[name] for name in self.names if name in fitted}
        return Model(
            bins=bins,
            selected=tuple(bins),
            skipped={each.name: each.reason for each in skipped},
            inputs=tuple(self.inputs),
            named=self.named,
            task=target.kind.task,
            classes=tuple(target.labels),
            event=target.event,
            weighted=not (self.options.weights is None and self.options.frequency is None),
            n_effective=target.n_effective,
            n_dropped=target.n_dropped,
            read_options=self.setup.backend.read_options,
            unit=target.clusters.name if target.clusters else None,
            notes=tuple(target_notes(target)),
        )


def bins_of(fitted: FittedColumn) -> Bins:
    """A fitted column's bins for production, in which a tiny missing bin is neutral."""
    bins = fitted.bins
    if bins.has_missing and fitted.fit.missing_rows < NEUTRAL_ROWS:
        return replace(bins, statistics=bins.statistics.with_last_neutral())
    return bins


def with_names(params: Mapping[str, Any]) -> dict[str, Any]:
    """The same keywords, with an array's columns named and not numbered."""
    return {key: by_name(value) if key in _NAMING else value for key, value in params.items()}


def by_name(value: Any) -> Any:
    """An array's column, or several, by name."""
    if isinstance(value, Mapping):
        return {by_name(key): item for key, item in value.items()}
    if forms.is_list(value):
        return list(map(by_name, value))
    return f"x{value}" if isinstance(value, Integral) and not isinstance(value, bool) else value
