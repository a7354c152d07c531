"""`Binner`: the best bins of every column, under constraints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self

import polars as pl

from binsift.backends.libraries import opened
from binsift.binning.bins import OutputKind
from binsift.binning.fitted import FittedColumn, ranked
from binsift.binning.fitter import Fitter, split_outcomes
from binsift.errors import BinsiftError, DataError, OptionError
from binsift.input.forms import check_integer, check_number
from binsift.input.options import (
    ColumnKeywords,
    Criterion,
    FixedBins,
    Monotonic,
    Preset,
    SearchCost,
    Source,
)
from binsift.production.base import Binning
from binsift.production.cross_fitting import cross_fitted, needs_cross_fitting
from binsift.production.fitted_table import Model
from binsift.production.training import TrainingSet


@dataclass(kw_only=True, eq=False, repr=False)
class Binner(Binning):
    """Cuts each column into the bins that best explain a target. A scikit-learn transformer.

    The keywords are those of `screen`, with other defaults for `max_bins`, `group_levels` and
    `search_cost`, and `output`, `unseen` and `select`. docs/production.md explains each.
    """

    preset: Preset | None = None
    criterion: Criterion | None = None
    search_cost: SearchCost = "auto"
    monotonic: Monotonic | None = None
    min_bins: int | None = None
    max_bins: int | None = 10
    min_bin_size: int | float | None = None
    max_bin_size: int | float | None = None
    min_events: int | None = None
    min_rate_gap: float | None = None
    max_pvalue: float | None = None
    max_candidates: int | None = None
    group_levels: bool = True
    bins: FixedBins | None = None
    per_column: Mapping[Any, ColumnKeywords] | None = None
    date_parts: bool = False
    unit: Source | None = None
    select: Literal["informative"] | int | float | None = None

    _needs_target = True

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        validation: tuple[Any, ...] | None = None,
    ) -> Self:
        """Find the bins of every column.

        Args:
            X: A frame or an array.
            y: The target: its values, its column's name, or a Polars expression.
            sample_weight: The same as `weights`.
            validation: `(X, y)` or `(X, y, sample_weight)` of other rows. Only bins whose order by
                target and least size also hold on those are considered.
        """
        self._fit(X, y, sample_weight, validation)
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """`fit`, then `transform` the same rows, as input for a model.

        In a table in memory, the WoE or mean of a column with many small levels is cross-fitted:
        each fifth of the rows gets the values of bins that were fitted on the other rows. The
        result then differs from that of `transform`, which is what new rows get.
        """
        job = self._fit(data := opened(X), y, **fit_params)
        model, kind = self._model, self._output_kind(self._model)
        names = [name for name in model.selected if needs_cross_fitting(model.bins[name])]
        application = self._application()
        # A row that stands for many could not be held out without taking its class along.
        can_hold_out = job.setup.backend.is_in_memory and self.frequency is None
        if can_hold_out and names and kind in ("woe", "mean"):
            application = replace(application, cross_fitted=cross_fitted(job, names, kind))
        return self._in_kind_of(X, self._open(data).transformed(application))

    def _fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: object = None
    ) -> TrainingSet:
        job = self._prepare(X, y, sample_weight)
        self._check_select(job)
        holdout = None if validation is None else self._holdout(job, validation)
        outcomes = list(job.fitter.fit(job.names, job.options, holdout))
        model, kept = job.model(outcomes), self._selected(split_outcomes(outcomes)[0])
        self._adopt(replace(model, selected=tuple(name for name in model.bins if name in kept)))
        return job

    def _default_output(self, model: Model) -> OutputKind:
        return model.kind.default_output

    def _holdout(self, job: TrainingSet, validation: object) -> Fitter:
        if (
            not (isinstance(validation, tuple | list) and len(validation) in (2, 3))
            or validation[1] is None
        ):
            raise OptionError("validation= takes (X, y) or (X, y, sample_weight)")
        X, y, weights = (*validation, None)[:3]
        target = job.fitter.target
        # Weights that were given as values belong to the fitted rows alone.
        of_rows = {
            k: None
            for k in ("weights", "frequency")
            if not isinstance(getattr(self, k), str | pl.Expr)
        }
        naming = {"columns": job.names, "per_column": None, "nominal": None, "ordinal": None}
        try:
            other = TrainingSet.like(job, X, y, weights, {**job.params, **naming, **of_rows})
        except BinsiftError as error:
            raise type(error)(f"in validation=, {error}") from None
        own, expected = (each.classes.to_list() for each in (other.fitter.target, target))
        if target.kind.has_event and own != expected:
            raise DataError(f"the target in validation= has the classes {own}, not {expected}")
        return other.fitter

    def _check_select(self, job: TrainingSet) -> None:
        select: object = self.select
        if isinstance(select, Integral):
            check_integer("select", select, 1)
        elif isinstance(select, Real):
            check_number("select", select, 0)
            if not job.fitter.target.kind.has_event:
                raise OptionError("select= above an information value needs two classes")
        elif not (select is None or (isinstance(select, str) and select == "informative")):
            raise OptionError(
                "select must be 'informative', a number of columns (an int) or a least information "
                f"value (a float), not {select!r}"
            )

    def _selected(self, fitted: Sequence[FittedColumn]) -> set[str]:
        select = self.select
        if isinstance(select, str):
            fitted = [each for each in fitted if each.informative]
        elif isinstance(select, Integral):
            fitted = ranked(fitted)[: int(select)]
        elif select is not None:
            fitted = [own for own in fitted if sum(own.fit.iv) - own.fit.chance_iv > select]
        return {each.name for each in fitted}
