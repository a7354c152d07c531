"""`Binner`: the best bins of every column, under constraints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self

import polars as pl

from binsift.engine.fitted import Fitted, ranked
from binsift.engine.fitting import Fitter
from binsift.errors import BinsiftError, DataError, OptionError
from binsift.input.forms import check_integer, check_number
from binsift.input.options import (
    ColumnKeywords,
    Criterion,
    FixedBins,
    Monotonic,
    Options,
    Preset,
    SearchCost,
)
from binsift.production.base import Binning
from binsift.production.job import Job
from binsift.production.model import Model
from binsift.results.bins import OutputKind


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
    max_candidates: int | None = None
    group_levels: bool = True
    bins: FixedBins | None = None
    per_column: Mapping[Any, ColumnKeywords] | None = None
    date_parts: bool = False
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
        job = self._prepare(X, y, sample_weight)
        self._check_select(job)
        holdout = None if validation is None else self._holdout(job, validation)
        model = job.model(job.fitter.fit(job.names, job.options, holdout))
        return self._adopt(replace(model, selected=self._selected(job, model)))

    def _default_output(self, model: Model) -> OutputKind:
        return "woe" if len(model.classes) == 2 else "mean"

    def _holdout(self, job: Job, validation: object) -> Fitter:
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
            other = Job.like(job, X, y, weights, {**job.params, **naming, **of_rows})
        except BinsiftError as error:
            raise type(error)(f"in validation=, {error}") from None
        own, expected = (each.classes.to_list() for each in (other.fitter.target, target))
        if len(expected) == 2 and own != expected:
            raise DataError(f"the target in validation= has the classes {own}, not {expected}")
        return other.fitter

    def _check_select(self, job: Job) -> None:
        select: object = self.select
        if isinstance(select, Integral):
            check_integer("select", select, 1)
        elif isinstance(select, Real):
            check_number("select", select, 0)
            if len(job.fitter.target.labels) != 2:
                raise OptionError("select= above an information value needs two classes")
        elif not (select is None or (isinstance(select, str) and select == "informative")):
            raise OptionError(
                "select must be 'informative', a number of columns (an int) or a least information "
                f"value (a float), not {select!r}"
            )

    def _selected(self, job: Job, model: Model) -> tuple[str, ...]:
        select, bins = self.select, model.bins
        if select is None:
            return model.selected
        if isinstance(select, str | Integral):
            # These bins may have been chosen by a lighter cost, which is no measure of evidence.
            useful = [name for name in bins if len(bins[name]) > 1 or not isinstance(select, str)]
            outcomes = job.fitter.fit(useful, _by_score(job.options))
            best = ranked([each for each in outcomes if isinstance(each, Fitted)])
            best = (
                [o for o in best if o.informative]
                if isinstance(select, str)
                else best[: int(select)]
            )
            kept = {outcome.name for outcome in best}
        else:
            kept = {name for name in bins if (bins[name].iv or 0) > select}
        return tuple(name for name in bins if name in kept)


def _by_score(options: Options) -> Options:
    """The same options, but with bins chosen by the fully charged score."""

    def fields(criterion: Criterion | None) -> dict[str, Any]:
        return {"search_cost": True, "criterion": None if criterion == "iv" else criterion}

    per_column = {
        name: {**own, **fields(options.of(name).criterion)}
        for name, own in options.per_column.items()
    }
    return replace(options, per_column=per_column, **fields(options.criterion))
