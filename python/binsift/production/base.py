"""What `Binner` and `Discretizer` share: everything but how they choose a column's bins."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binsift.backends.libraries import opened
from binsift.binning.bins import Bins, Output, OutputKind, outputs_of
from binsift.errors import ColumnNotFoundError, DataError, OptionError, not_fitted, suggest
from binsift.input import forms
from binsift.input.options import FixedBins, Missing, Names, Source, Task
from binsift.production.estimator import Estimator
from binsift.production.fitted_table import FittedTable
from binsift.production.logistic.checks import check_against
from binsift.production.logistic.reading import read_logistic
from binsift.production.logistic.rows import ScorecardRows
from binsift.production.saved import Picklable
from binsift.production.scorecard import Scorecard, points_of
from binsift.production.training import TrainingSet, positions_as_names, with_positions_named
from binsift.production.transform_plan import Unseen
from binsift.production.transformer import Transformer

_OVERVIEW = {
    "feature": str,
    "n_bins": int,
    "iv": float,
    "trend": str,
    "selected": bool,
    "note": str,
}


class _BinsByName(dict[str, Bins]):
    """A dict that also takes labels that are no strings, and explains an unknown name."""

    def __missing__(self, feature: Hashable) -> Bins:
        if (name := str(feature)) not in self:
            raise ColumnNotFoundError(f"column {name!r} was not fitted{suggest(name, self)}")
        return self[name]


@dataclass(kw_only=True, eq=False, repr=False)
class BaseBinner(Estimator, Transformer):
    """A transformer that fits bins to every column. Its subclasses describe the keywords."""

    # Pickles hold these attributes, and `_fitted`, `_picked` and `_rebinned`, under their names.
    columns: Names | None = None
    exclude: Names | None = None
    output: OutputKind | None = None
    unseen: Unseen = "neutral"
    special: object = None
    missing: Missing = "separate"
    nominal: Names | None = None
    ordinal: Mapping[Any, Iterable[Any]] | None = None
    task: Task | None = None
    event: object = None
    weights: Source | None = None
    frequency: Source | None = None
    n_jobs: int | None = None
    progress: bool | None = None

    @abstractmethod
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the bins of every column."""

    @abstractmethod
    def _output_kind(self, fitted: FittedTable) -> OutputKind:
        """Return the option `output`, or else its default for these bins."""

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit the bins, and then transform the same rows.

        Args:
            X: The table, of any kind that `fit` takes.
            y: The target: its values, its column's name, or a Polars expression. None is none.
            **fit_params: `sample_weight`, as `fit` takes it.

        Returns:
            What `transform` gives for `X`.

        Raises:
            BinsiftError: Any error of `fit` or of `transform`.

        Example:
            >>> import binsift as bs
            >>> ages = bs.datasets.loans(2000).select("age")
            >>> bs.Discretizer(min_freq=0.5).fit_transform(ages)["age"].head(2).to_list()
            ['(-inf, 49]', '(-inf, 49]']
        """
        data = opened(X)
        return self._rewrapped(self.fit(data, y, **fit_params).transform(data), X)

    def rebin(
        self, X: Any, y: Any, feature: Hashable, bins: FixedBins, sample_weight: Any = None
    ) -> Self:
        """Give one fitted column other bins, and count the rows in them. The other columns stay.

        A later `fit` chooses the column's bins anew.

        Args:
            X: The table to count, which has the fitted column.
            y: The target, as `fit` took it.
            feature: The column's name, or for an array its position.
            bins: For numbers and times, a list of increasing cuts, a number of equal-width bins,
                or `binsift.quantiles(n)`. For levels, groups such as `[["a", "b"], ["c"]]`.
            sample_weight: The weight of each row, which is needed if `fit` had `sample_weight`.

        Returns:
            This estimator.

        Raises:
            ColumnNotFoundError: The column was not fitted, or `X` lacks it.
            OptionError: The bins do not suit the column, the target does not suit the fitted
                event, or only one of the two calls had weights.
            DataError: The target has other classes than in `fit`.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000)
            >>> binner = bs.Binner(columns="age").fit(loans, "defaulted")
            >>> binner.rebin(loans, "defaulted", "age", [30, 60]).bins_["age"].cuts
            [30, 60]
        """
        old, params = self._fitted_table, self.get_params()
        if old.inputs == tuple(positions_as_names(range(len(old.inputs)))):
            params, feature = with_positions_named(params), positions_as_names(feature)
        name = self.bins_[feature].feature
        if bins is None:
            raise OptionError("rebin needs bins; to search again, call fit")
        per_column = {str(key): value for key, value in (params.get("per_column") or {}).items()}
        nominal = forms.as_list(params["nominal"])
        params |= {
            "columns": [name],
            "per_column": {name: {**per_column.get(name, {}), "bins": bins}},
            "nominal": [n for n in nominal if isinstance(n, pl.Expr) or str(n) == name],
            "ordinal": {k: v for k, v in (params["ordinal"] or {}).items() if str(k) == name},
        }
        training = TrainingSet.matching(old, X, y, sample_weight, params)
        new = training.fitted_table(training.fitter.fit([name], training.options))
        if (new.task, new.classes) != (old.task, old.classes):
            raise DataError(f"the target for column {name!r} is not like the one fitted on before")
        if new.weighted != old.weighted:
            raise OptionError(
                f"the other columns were fitted with{'' if old.weighted else 'out'} weights, so "
                f"column {name!r} must be too; see sample_weight="
            )
        # `scorecard` tries the replaced bins, to recognise a model that was fitted on them.
        replaced = Picklable(replace(old, bins={name: old.bins[name]}, selected=(name,)))
        rebinned = (*getattr(self, "_rebinned", ()), replaced)
        return self._adopt(replace(old, bins={**old.bins, **new.bins}), rebinned)

    @property
    def bins_(self) -> dict[Any, Bins]:
        """The `Bins` of each fitted column, selected or not, by the column's name.

        Example:
            >>> import binsift as bs
            >>> binner = bs.Binner(max_bins=2).fit(bs.datasets.loans(2000), "defaulted")
            >>> binner.bins_["debt_ratio"].labels
            ['(-inf, 0.447]', '(0.447, inf)']
        """
        return _BinsByName(self._fitted_table.bins)

    @property
    def selected_(self) -> list[str]:
        """The fitted columns that `transform` puts out.

        Example:
            >>> import binsift as bs
            >>> bs.Binner(select=1).fit(bs.datasets.loans(2000), "defaulted").selected_
            ['debt_ratio']
        """
        return list(self._fitted_table.selected)

    @property
    def skipped_(self) -> dict[str, str]:
        """The columns that could not be binned, each with the reason. They are passed through.

        Example:
            >>> import binsift as bs
            >>> import polars as pl
            >>> table = pl.DataFrame({"size": [1, 2, 3], "tags": [["a"], [], ["a", "b"]]})
            >>> list(bs.Discretizer().fit(table).skipped_)
            ['tags']
        """
        return dict(self._fitted_table.skipped)

    @property
    def n_effective_(self) -> int:
        """The number of rows fitted on, counted by their frequency.

        Example:
            >>> import binsift as bs
            >>> bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted").n_effective_
            2000
        """
        return self._fitted_table.n_effective

    @property
    def n_dropped_(self) -> int:
        """The number of rows left out, for a missing target or a weight of zero.

        Example:
            >>> import binsift as bs
            >>> bs.Binner(columns="age").fit(bs.datasets.loans(2000), "income").n_dropped_
            170
        """
        return self._fitted_table.n_dropped

    @property
    def unit_(self) -> str | None:
        """The key columns of the dependent rows that the fit allowed for, "distinct_rows" or None.

        Example:
            >>> import binsift as bs
            >>> binner = bs.Binner(columns="age", unit="noise_branch")
            >>> binner.fit(bs.datasets.loans(2000), "defaulted").unit_
            'noise_branch'
        """
        return self._fitted_table.unit

    @property
    def notes_(self) -> list[str]:
        """Sentences about the table as a whole, such as on dependent rows or a heavy tail.

        Example:
            >>> import binsift as bs
            >>> bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted").notes_
            []
        """
        return list(self._fitted_table.notes)

    @property
    def n_features_in_(self) -> int:
        """The number of columns of the table that `fit` took, except those behind the target.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000).select("age", "grade", "defaulted")
            >>> bs.Binner().fit(loans, "defaulted").n_features_in_
            2
        """
        return len(self._fitted_table.inputs)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the columns that `fit` took, except those behind the target.

        The attribute is absent after a fit on an array, or on names that are not all strings.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000).select("age", "grade", "defaulted")
            >>> bs.Binner().fit(loans, "defaulted").feature_names_in_.tolist()
            ['age', 'grade']
        """
        if not self._fitted_table.named:
            raise AttributeError("feature_names_in_ needs a fit on a frame with names for columns")
        return np.array(self._fitted_table.inputs, dtype=object)

    def get_feature_names_out(
        self, input_features: Iterable[str] | None = None
    ) -> NDArray[np.object_]:
        """Return the names of the columns that `transform` gives for the inputs of `fit`.

        Args:
            input_features: Names for the inputs. None takes those of the fit, which for an array
                are "x0", "x1" and so on.

        Returns:
            An array of strings.

        Raises:
            DataError: `input_features` differ from `feature_names_in_`, or in number.

        Example:
            >>> import binsift as bs
            >>> loans = bs.datasets.loans(2000).select("debt_ratio", "noise_count", "defaulted")
            >>> bs.Binner(select=1).fit(loans, "defaulted").get_feature_names_out().tolist()
            ['debt_ratio']
        """
        inputs = self._fitted_table.inputs
        aliases = inputs if input_features is None else tuple(map(str, input_features))
        if self._fitted_table.named and aliases != inputs:
            raise DataError("input_features is not equal to feature_names_in_")
        if len(aliases) != len(inputs):
            raise DataError(
                f"input_features should have length equal to the {len(inputs)} fitted columns"
            )
        replacements = self._plan().replacements()
        names = [
            alias + output.removeprefix(name)
            for name, alias in zip(inputs, aliases, strict=True)
            for output in replacements.get(name, [name])
        ]
        return np.array(names, dtype=object)

    def summary(self) -> pl.DataFrame:
        """Stack the tables of all fitted columns.

        Returns:
            A row for each bin: `feature`, `bin`, `count` and `share`, and then what is known of
            the target there. That is `event_rate`, `woe` and `iv` for two classes, a
            `share_<class>` for each of more, or `target_mean` and `target_std`. Levels that were
            grouped by their rates add the shrunken values that are put out.

        Example:
            >>> import binsift as bs
            >>> binner = bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted")
            >>> binner.summary().columns
            ['feature', 'bin', 'count', 'share', 'event_rate', 'woe', 'iv']
        """
        tables = (
            bins.table.insert_column(0, pl.Series("feature", [name] * len(bins)))
            for name, bins in self._fitted_table.bins.items()
        )
        return pl.concat(tables, how="diagonal")

    def overview(self) -> pl.DataFrame:
        """List the fitted columns.

        Returns:
            A row for each column: `feature`, `n_bins`, `iv` (for two classes), `trend`, `selected`
            and `note`.

        Example:
            >>> import binsift as bs
            >>> binner = bs.Binner(columns="debt_ratio").fit(bs.datasets.loans(2000), "defaulted")
            >>> binner.overview().select("feature", "n_bins", "trend").rows()
            [('debt_ratio', 5, 'increasing')]
        """
        fitted = self._fitted_table
        rows = [
            (name, len(bins), bins.iv, bins.trend, name in fitted.selected, bins.note)
            for name, bins in fitted.bins.items()
        ]
        table = pl.DataFrame(rows, _OVERVIEW, orient="row")
        return table if fitted.kind.has_event else table.drop("iv")

    def scorecard(
        self,
        model: Any,
        points: float = 600,
        odds: float = 50,
        pdo: float = 20,
        *,
        decimals: int | None = None,
        name: str = "score",
        data: Any = None,
    ) -> Scorecard:
        """Turn a logistic model of the WoE columns into points for each bin.

        Args:
            model: A logistic regression that was fitted on the output of `transform`, such as
                scikit-learn's `LogisticRegression` or the result of statsmodels' `Logit`. A
                scikit-learn model without column names must have all the WoE columns, in the
                order of the table that the bins were fitted on.
            points: The score at which the odds against the event are `odds` to one.
            odds: The odds against the event at a score of `points`.
            pdo: The points that double those odds.
            decimals: How many decimals to round each bin's points to. None does not round.
            name: The name of the column that adds up the points.
            data: Untransformed rows to check the model against: a table with the target's column,
                `(X, y)` or `(X, y, sample_weight)`. They are read into memory. The model's own
                training rows show best whether it was fitted on raw values, on reordered columns
                or before a `rebin`. None skips that check.

        Returns:
            A `Scorecard`, in which more points mean a less likely event.

        Raises:
            UnsupportedTypeError: The model is not a fitted logistic regression.
            DataError: The model has other columns or classes than the bins, would give a
                backwards card, or is contradicted by `data`.
            OptionError: The output is not the WoE of two classes, or an option is out of range.

        Example:
            >>> import binsift as bs
            >>> from sklearn.linear_model import LogisticRegression
            >>> loans = bs.datasets.loans(2000)
            >>> X, y = loans.select("debt_ratio", "age"), loans["defaulted"]
            >>> binner = bs.Binner().fit(X, y)
            >>> model = LogisticRegression().fit(binner.transform(X), y)
            >>> binner.scorecard(model, data=(X, y)).transform(X).columns
            ['debt_ratio', 'age', 'score']
        """
        fitted = self._fitted_table
        if (output := self._output_kind(fitted)) != "woe":
            raise OptionError(
                "a scorecard needs a model of the WoE columns of two classes, but this "
                f"{type(self).__name__} puts out {output!r}; set output='woe', and refit that"
            )
        if not fitted.kind.has_event:
            raise OptionError("a scorecard needs bins that were fitted on two classes")
        logistic = read_logistic(model, fitted)
        if data is not None:
            rebinned = getattr(self, "_rebinned", ())
            replaced = [bins for old in rebinned for bins in old.table.bins.values()]
            check_against(ScorecardRows.read(data, self, logistic), logistic, fitted, replaced)
        bin_points = points_of(fitted, logistic, points, odds, pdo, decimals)
        if name in bin_points:
            raise OptionError(f"a column is named {name!r} already; give the sum another name=")
        card = Scorecard(replace(fitted, selected=tuple(bin_points)), bin_points, str(name))
        card.unseen, card.n_jobs = self.unseen, self.n_jobs
        return card

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Check the options, read the target, and note which columns any selectors pick."""
        forms.check_choice("output", self.output, (None, *get_args(OutputKind.__value__)))
        self._checked_unseen()
        if y is None and self._needs_target:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; give "
                "its values or its column's name"
            )
        training = TrainingSet.of(X, y, sample_weight, self.get_params())
        self._picked = {
            option: training.setup.backend.select_names(option, training.params[option]) or []
            for option in ("columns", "exclude", "nominal")
            if _has_selector(training.params[option])
        }
        return training

    def _adopt(self, fitted: FittedTable, rebinned: tuple[Picklable, ...] = ()) -> Self:
        """Keep `fitted` and the bins that `rebin` has replaced, unless `output` does not suit."""
        outputs_of(next(iter(fitted.bins.values())), self._output_kind(fitted))
        self._fitted, self._rebinned = Picklable(fitted), rebinned
        return self

    @property
    def _fitted_table(self) -> FittedTable:
        if not self.__sklearn_is_fitted__():
            raise not_fitted(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._fitted.table

    def _outputs(self) -> list[Output]:
        fitted = self._fitted_table
        kind = self._output_kind(fitted)
        return [out for name in fitted.selected for out in outputs_of(fitted.bins[name], kind)]

    def _saved_options(self) -> dict[str, Any]:
        # Weights or a unit that were given as values belong to the rows, and an expression has no
        # saved form.
        unsaved = [k for k in ("weights", "frequency") if not isinstance(getattr(self, k), str)]
        unit = getattr(self, "unit", None)
        if not all(isinstance(key, str | int) for key in forms.as_list(unit)):
            unsaved.append("unit")
        options = {k: v for k, v in self.get_params().items() if k not in unsaved}
        # A selector has no saved form either, so the columns that it picked stand for it.
        for option, names in getattr(self, "_picked", {}).items():
            if _has_selector(options[option]):
                options[option] = list(self._fitted_table.bins) if option == "columns" else names
        return options

    @classmethod
    def _restore(cls, fitted: FittedTable, options: Mapping[str, Any]) -> Self:
        return cls(**options)._adopt(fitted)


def _has_selector(names: object) -> bool:
    return any(isinstance(name, pl.Expr) for name in forms.as_list(names))
