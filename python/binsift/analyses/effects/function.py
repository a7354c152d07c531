"""`effects`: how much each column matters to a model, and how."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from binsift.analyses.effects import forest, user_model
from binsift.analyses.effects.ale import AleEstimator
from binsift.analyses.effects.importance import Holdout, metric_by_fold
from binsift.analyses.effects.result import Effects, Performance
from binsift.analyses.effects.study import FOLDS, Study
from binsift.analyses.effects.user_model import NativeRows, UserModel
from binsift.analyses.overview.columns import TOP, Overview, default_max_levels, with_cached_columns
from binsift.backends.registry import open_table
from binsift.binning.fitter import Fitter, column_bar
from binsift.binning.setup import Setup, explicit_names
from binsift.errors import DataError, OptionError
from binsift.forks import require_engine
from binsift.input.docstrings import documented
from binsift.input.forms import check_choice, check_integer, check_width
from binsift.input.options import ModelKeywords, Names, Source, Task, check_names
from binsift.optional import needs

# By default the sample has about this many values, but its rows stay within this range.
_SAMPLE_VALUES = 1_000_000
_SAMPLE_ROWS = (5000, 50_000)
MAX_COLUMNS = 5000
MAX_CLASSES = 100
MAX_GRID = 1000
_CROSS_VALIDATION = f"{FOLDS}-fold cross-validation"


class _Models(NamedTuple):
    """The fitted models behind a result, with their `name` and the `method` of judging them."""

    name: str
    method: str
    for_importance: Sequence[Holdout]
    for_curves: Sequence[Holdout]


@documented(ModelKeywords)
def effects(
    data: Any,
    target: Source,
    model: Any = None,
    *,
    columns: Names | None = None,
    exclude: Names | None = None,
    held_out: bool | None = None,
    unit: Source | None = None,
    sample: int | None = None,
    seed: int = 0,
    grid: int = 20,
    top: int = TOP,
    **options: Unpack[ModelKeywords],
) -> Effects:
    """Measure how much each column matters to a model, and how its predictions move with each.

    It needs scikit-learn, which the `models` extra brings.

    Args:
        {data target}
        model: A fitted estimator, or an unfitted one to cross-validate, with `predict_proba`,
            `decision_function` or `predict`. It gets its columns unchanged, in a pandas frame if
            `data` is pandas or Dask and else in a Polars frame, and is itself never changed. None
            fits a random forest for each of five folds.
        columns: The model's columns, as names or Polars selectors, and in order if it was fitted
            on an array. None is all of them, or those that it was fitted on.
        {exclude}
        held_out: Whether a fitted model has not seen these rows. If it has, copies of it are
            cross-validated for the importances. None fits one copy to find out.
        {unit}
        sample: The most rows to draw, at least 20. None is 50,000, falling to 5,000 from 20 to 200
            columns. Rare classes are oversampled and weighted back, unless `model` is unfitted.
        seed: The seed of the sample, the folds, the shuffles and the forest.
        grid: Into how many intervals of equal frequency a number's curve is cut, up to 1,000.
        top: How many columns the repr shows, and how many levels a curve has.
        {**options}

    Returns:
        An `Effects`, with each column's `importance`, its accumulated local effects in `ale`, and
        the model's `performance`. The rows of a unit, and copies of a row, stay in one fold.

    Raises:
        ColumnNotFoundError: A name is not a column, or the table lacks a column of the model.
        DataError: There are under 20 rows, the target hardly varies or has over 100 classes, or
            the model has other classes than the target or fails on these rows.
        OptionError: An option's value is not allowed.
        UnsupportedTypeError: `model` cannot predict.
        MissingExtraError: scikit-learn is not installed.

    Example:
        >>> import binsift as bs
        >>> from sklearn.linear_model import LogisticRegression
        >>> loans = bs.datasets.loans(1000).select("noise_count", "debt_ratio", "defaulted")
        >>> result = bs.effects(loans, "defaulted", LogisticRegression())
        >>> result.importance["feature"].to_list()
        ['debt_ratio', 'noise_count']
    """
    check_names(options, ModelKeywords.__annotations__, " for effects")
    check_choice("held_out", held_out, (None, True, False))
    check_integer("seed", seed, 0)
    check_integer("top", top, 2)
    if sample is not None:
        check_integer("sample", sample, 4 * FOLDS)
    check_integer("grid", grid, 1, MAX_GRID)
    require_engine("effects")
    needs("sklearn", "effects")
    setup = Setup.of(open_table(data), target, options).with_clusters(unit, exclude)
    names, skipped = setup.columns_to_fit(columns, exclude), setup.role_conflicts(columns)
    # The columns that a fitted model reads. It gets them all, even those that are not analysed.
    inputs: list[str] = []
    if model is not None:
        setup = _with_task_of(model, setup)
    is_unfitted = model is not None and not user_model.is_fitted(model)
    if model is not None and not is_unfitted:
        inputs = _inputs_of(model, setup, names)
        skipped |= {name: "the model does not read it" for name in names if name not in inputs}
        names = [name for name in names if name not in skipped]
    check_width("effects", names, MAX_COLUMNS)

    fitter = Fitter.of(with_cached_columns(setup.feed(inputs or names)), setup.options, names)
    if len(fitter.target.labels) > MAX_CLASSES:
        raise DataError(
            f"effects takes at most {MAX_CLASSES} classes, and the target {fitter.target.name!r} "
            f"has {len(fitter.target.labels):,}; merge rare ones"
        )
    size = int(sample or np.clip(_SAMPLE_VALUES // max(1, len(names)), *_SAMPLE_ROWS))
    max_levels = default_max_levels(min(size, fitter.target.n_effective))
    wanted = inputs or explicit_names(columns)
    overview = Overview.fit(fitter, setup.options, names, skipped, None, max_levels, wanted)
    overview.require(1, "effects")
    inputs = inputs or overview.names
    drawn = overview.names if setup.backend.has_native_rows else inputs
    # What a copy of the user's model learns about the shares of classes could not be undone.
    study = Study.draw(overview, drawn, size, int(seed), oversample=not is_unfitted)
    with ThreadPoolExecutor(threads := setup.options.n_jobs) as pool:
        if model is None:
            forests = forest.fit_forests(study, threads, pool)
            name = f"random forests of {forest.tree_count(study)} trees"
            models = _Models(name, _CROSS_VALIDATION, forests, forests)
        else:
            table = NativeRows.for_model(model, setup.backend, study, inputs)
            models = _user_models(model, study, table, held_out)
        return _measure(models, study, overview, int(grid), int(top))


def _with_task_of(model: Any, setup: Setup) -> Setup:
    """Check `model`, and return the setup with the model's task unless the options name one."""
    user_model.check_model(model)
    if setup.options.task is not None or setup.options.target_bins is not None:
        return setup
    task: Task = "classification" if user_model.is_classifier(model) else "regression"
    return replace(setup, options=replace(setup.options, task=task))


def _inputs_of(model: Any, setup: Setup, names: list[str]) -> list[str]:
    """Return the columns that a fitted model reads: those that it names, or else `names`."""
    inputs = user_model.named_inputs(model, setup.backend.schema.names) or names
    setup.backend.schema.require(inputs, "a column of the model")
    if (count := getattr(model, "n_features_in_", len(inputs))) != len(inputs):
        raise OptionError(
            f"the model was fitted on {count:,} unnamed columns, and there are {len(inputs):,}; "
            "list them in order with columns="
        )
    return inputs


def _user_models(model: Any, study: Study, table: NativeRows, held_out: bool | None) -> _Models:
    """Choose between the user's model itself, and copies of it that are fitted for each fold."""
    name = type(model).__name__

    def fit_copies() -> list[Holdout]:
        return [UserModel.fit_copy(model, study, table, rows) for rows in study.folds]

    if not user_model.is_fitted(model):
        copies = fit_copies()
        return _Models(name, _CROSS_VALIDATION, copies, copies)
    itself = [UserModel(model, study, table, np.concatenate(study.folds))]
    if held_out is None:
        held_out = not user_model.has_memorised(model, study, table)
    if held_out:
        return _Models(name, "the model as given, on these rows", itself, itself)
    method = f"{_CROSS_VALIDATION} of copies, as the model has seen these rows"
    return _Models(name, method, fit_copies(), itself)


def _measure(models: _Models, study: Study, overview: Overview, grid: int, top: int) -> Effects:
    """Compute the performance of `models`, and each column's importance and curve."""
    baseline = metric_by_fold(study, models.for_importance)
    ale = AleEstimator(study, models.for_curves, grid, top)
    losses, curves = {}, {}
    with column_bar(replace(overview.fitter.feed, streams=False), len(study.features)) as bar:
        for position, feature in enumerate(study.features):
            losses[feature.name] = baseline - metric_by_fold(study, models.for_importance, position)
            curves[feature.name] = ale.curve(feature)
            bar.reach(position + 1)
    inferred = study.target.clusters and study.target.clusters.inferred
    has_copies = study.has_copies or (inferred and inferred.key is None)
    method = models.method
    if has_copies and len(models.for_importance) > 1:
        method += ", with the copies of a row in one fold"
    performance = Performance._of(study, baseline, method)
    return Effects(study, models.name, performance, losses, curves, overview.skipped, top)
