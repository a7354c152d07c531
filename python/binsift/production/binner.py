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
from binsift.input.docstrings import documented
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
from binsift.production.base import BaseBinner
from binsift.production.cross_fitting import cross_fitted, needs_cross_fitting
from binsift.production.estimator import with_defaults_shown
from binsift.production.fitted_table import FittedTable
from binsift.production.training import TrainingSet


@with_defaults_shown
@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class Binner(BaseBinner):
    """A scikit-learn transformer that cuts each column into the bins that best explain a target.

    After `fit`, `bins_[name]` has a column's bins, and `overview()` and `summary()` have them all
    as tables. `transform`, `exprs` and `to_sql` apply them, and `save` writes them to a file.

    Args:
        {columns exclude}
        output: What stands for a bin: "woe", "mean" (its event rate or mean), "index" or "label".
            None is "woe" for two classes, and else "mean". With more than two classes, "woe" and
            "mean" give a column `<feature>_<class>` for each class.
        unseen: What becomes of a level that was not met in fitting, or of a null in a column that
            had none. "allow" gives it a WoE of 0, the overall mean, or an index or a label of its
            own. "neutral" does too, but refuses a frame in memory of 1,000 rows or more in which a
            column of up to 100 levels is 90% unseen, as after a change of spelling. "error"
            refuses every such value.
        select: The fitted columns to put out: "informative" for those whose score is below -6; an
            int for that many, the best first; or a float for those whose information value, less
            what chance gives, is greater. None is all of them.
        {preset criterion search_cost monotonic min_bins max_bins min_bin_size max_bin_size}
        {min_events min_rate_gap max_pvalue max_candidates group_levels bins per_column special}
        {missing nominal ordinal date_parts task event weights frequency unit n_jobs progress}

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000).select("debt_ratio", "noise_count", "defaulted")
        >>> binner = bs.Binner(max_bins=2, select="informative").fit(loans, "defaulted")
        >>> binner.bins_["debt_ratio"].labels
        ['(-inf, 0.447]', '(0.447, inf)']
        >>> binner.transform(loans).columns
        ['debt_ratio', 'defaulted']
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
        """Find the bins of every column that best explain the target.

        Args:
            X: The table: a Polars, pandas, PyArrow, DuckDB, narwhals or Dask frame, a LazyFrame, a
                two-dimensional array, or the path, glob or URL of files.
            y: The target, which is required: its values, its column's name, or a Polars expression.
            sample_weight: Relative weights, in place of the keyword `weights`. None leaves them to
                that keyword.
            validation: `(X, y)` or `(X, y, sample_weight)` of other rows. Only bins whose order by
                target and least size also hold on those rows are considered. None uses no such
                rows.

        Returns:
            This binner. Columns of a type that cannot be binned are listed in `skipped_`.

        Raises:
            ColumnNotFoundError: A name is not a column.
            DataError: There is no target, it is constant, or no column is left to bin.
            OptionError: A keyword's value is not allowed, or does not suit the target.
            ConstraintError: A column cannot meet the constraints.
            UnsupportedTypeError: A column that was asked for by name cannot be binned.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(4000).select("debt_ratio", "defaulted")
            >>> train, test = loans[:2000], loans[2000:]
            >>> binner = bs.Binner().fit(train, "defaulted", validation=(test, "defaulted"))
            >>> binner.bins_["debt_ratio"].trend
            'increasing'
        """
        self._fit(X, y, sample_weight, validation)
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit the bins, and then transform the same rows as input for a model.

        The WoE or mean of a column with more than 20 levels that were grouped by their rates is
        cross-fitted: each fifth of the rows gets the values of bins that were fitted on the other
        rows. That needs a table in memory and no `frequency`.

        Args:
            X: The table, of any kind that `fit` takes.
            y: The target, which is required: its values, its column's name, or a Polars expression.
            **fit_params: `sample_weight` and `validation`, as `fit` takes them.

        Returns:
            What `transform` gives for `X`, except in cross-fitted columns.

        Raises:
            BinsiftError: Any error of `fit` or of `transform`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> woe = bs.Binner().fit_transform(loans.select("debt_ratio"), loans["defaulted"])
            >>> woe["debt_ratio"].head(3).round(2).to_list()
            [0.4, 0.4, 0.4]
        """
        data = opened(X)
        training = self._fit(data, y, **fit_params)
        fitted, plan = self._fitted_table, self._plan()
        kind = self._output_kind(fitted)
        names = [name for name in fitted.selected if needs_cross_fitting(fitted.bins[name])]
        # A row that stands for many could not be held out without taking its class along.
        can_hold_out = training.setup.backend.is_in_memory and self.frequency is None
        if can_hold_out and names and kind in ("woe", "mean"):
            plan = replace(plan, cross_fitted=cross_fitted(training, names, kind))
        return self._rewrapped(self._open(data).transformed(plan), X)

    def _fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: object = None
    ) -> TrainingSet:
        """Fit the bins, and return the rows that they were fitted on."""
        training = self._training_set(X, y, sample_weight)
        self._check_select(training)
        holdout = None if validation is None else self._validation_rows(training, validation)
        outcomes = list(training.fitter.fit(training.names, training.options, holdout))
        fitted, kept = training.fitted_table(outcomes), self._select(split_outcomes(outcomes)[0])
        self._adopt(replace(fitted, selected=tuple(name for name in fitted.bins if name in kept)))
        return training

    def _output_kind(self, fitted: FittedTable) -> OutputKind:
        return self.output or fitted.kind.default_output

    def _validation_rows(self, training: TrainingSet, validation: object) -> Fitter:
        """Read the rows of `validation=`, which must have the target of `training`."""
        parts = validation if isinstance(validation, tuple | list) else ()
        if len(parts) not in (2, 3) or parts[1] is None:
            raise OptionError("validation= takes (X, y) or (X, y, sample_weight)")
        X, y, weights = (*parts, None)[:3]
        params = {**training.params, "columns": training.names}
        params |= dict.fromkeys(("per_column", "nominal", "ordinal"))
        for option in ("weights", "frequency"):
            # Weights that were given as values belong to the fitted rows alone.
            if not isinstance(getattr(self, option), str | pl.Expr):
                params[option] = None
        try:
            holdout = TrainingSet.matching(training, X, y, weights, params).fitter
        except BinsiftError as error:
            raise type(error)(f"in validation=, {error}") from None
        target = training.fitter.target
        actual, expected = holdout.target.classes.to_list(), target.classes.to_list()
        if target.kind.has_event and actual != expected:
            raise DataError(f"the target in validation= has the classes {actual}, not {expected}")
        return holdout

    def _check_select(self, training: TrainingSet) -> None:
        """Refuse a value of `select` that is not allowed, or does not suit the target."""
        select: object = self.select
        if isinstance(select, Integral):
            check_integer("select", select, 1)
        elif isinstance(select, Real):
            check_number("select", select, 0)
            if not training.fitter.target.kind.has_event:
                raise OptionError("select= above an information value needs two classes")
        elif not (select is None or (isinstance(select, str) and select == "informative")):
            raise OptionError(
                "select must be 'informative', a number of columns (an int) or a least information "
                f"value (a float), not {select!r}"
            )

    def _select(self, columns: Sequence[FittedColumn]) -> set[str]:
        """Return the names of the `columns` that the option `select` keeps."""
        select = self.select
        if isinstance(select, str):
            columns = [column for column in columns if column.informative]
        elif isinstance(select, Integral):
            columns = ranked(columns)[: int(select)]
        elif select is not None:
            columns = [c for c in columns if sum(c.fit.iv) - c.fit.chance_iv > select]
        return {column.name for column in columns}
