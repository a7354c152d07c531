"""`effects`: how much each column matters to a model, and how."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from binsift.analyses.effects import forest, user_model
from binsift.analyses.effects.ale import Curves
from binsift.analyses.effects.importance import Holdout, qualities
from binsift.analyses.effects.result import Effects, Performance
from binsift.analyses.effects.study import FOLDS, Study
from binsift.analyses.overview.columns import TOP, Overview, level_limit, remembering
from binsift.backends.base import Backend
from binsift.backends.registry import open_table
from binsift.binning.fitter import Fitter, column_bar
from binsift.binning.setup import Setup, spelled_out
from binsift.errors import DataError, OptionError
from binsift.forks import require_engine
from binsift.input.forms import check_choice, check_integer, check_width
from binsift.input.options import ModelKeywords, Names, Source, Task, check_names
from binsift.optional import needs

# By default the sample has about so many values, but within these numbers of rows.
_SAMPLE_VALUES, _SAMPLE_ROWS = 1_000_000, (5000, 50_000)
MAX_COLUMNS = 5000
MAX_CLASSES = 100
MAX_GRID = 1000
_CROSSED = f"{FOLDS}-fold cross-validation"


class _Models(NamedTuple):
    name: str
    # Those that are judged, and how; and those that give the curves.
    judged: Sequence[Holdout]
    method: str
    explained: Sequence[Holdout]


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

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression.
        model: A fitted estimator, or an unfitted one to cross-validate. By default a random forest.
        columns: The model's columns, as names or Polars selectors; by default all, or those that
            it was fitted on.
        exclude: Columns to leave out.
        held_out: Whether a fitted model has not seen these rows. If it has, copies of it are
            cross-validated. By default one copy is fitted to find out.
        unit: As in `screen`: the rows of a unit stay in one fold.
        sample: The most rows to draw; by default 50,000, or fewer with many columns.
        seed: Of the sample, the folds, the shuffles and the forest.
        grid: Into how many intervals of equal frequency a number's curve is cut.
        top: How many columns the repr shows, and how many levels a curve has.
        **options: See docs/views.md.

    Returns:
        The importance of each column, its accumulated local effects, and the model's performance.
    """
    check_names(options, ModelKeywords.__annotations__, " for effects")
    check_choice("held_out", held_out, (None, True, False))
    for name, value, least in (("seed", seed, 0), ("top", top, 2), ("sample", sample, 4 * FOLDS)):
        check_integer(name, least if value is None and name == "sample" else value, least)
    check_integer("grid", grid, 1, MAX_GRID)
    require_engine("effects")
    needs("sklearn", "effects")
    setup = Setup.of(open_table(data), target, options).with_clusters(unit, exclude)
    names, skipped = setup.chosen(columns, exclude), setup.misused(columns)
    read: list[str] | None = None
    if model is not None:
        setup, read = _suiting(setup, model, names)
        skipped |= {
            name: "the model does not read it" for name in names if name not in (read or names)
        }
        names = [name for name in names if name not in skipped]
    check_width("effects", names, MAX_COLUMNS)

    fitter = Fitter.of(remembering(setup.feed(read or names)), setup.options, names)
    if len(fitter.target.labels) > MAX_CLASSES:
        raise DataError(
            f"effects takes at most {MAX_CLASSES} classes, and the target {fitter.target.name!r} "
            f"has {len(fitter.target.labels):,}; merge rare ones"
        )
    size = int(sample or np.clip(_SAMPLE_VALUES // max(1, len(names)), *_SAMPLE_ROWS))
    limit = level_limit(min(size, fitter.target.n_effective))
    wanted = read or spelled_out(columns)
    overview = Overview.fit(fitter, setup.options, names, skipped, None, limit, wanted)
    overview.require(1, "effects")
    read = read or overview.names
    # What a copy of the user's model learns about the shares of classes could not be undone.
    evenly = not (model is None or user_model.is_fitted(model))
    drawn = overview.names if setup.backend.has_native_rows else read
    study = Study.draw(overview, drawn, size, int(seed), evenly=evenly)
    threads = setup.options.n_jobs
    with ThreadPoolExecutor(threads) as pool:
        if model is None:
            own = forest.forests(study, threads, pool)
            name = f"random forests of {forest.tree_count(study)} trees"
            models = _Models(name, own, _CROSSED, own)
        else:
            models = _given(model, study, _rows(setup.backend, study, read, model), held_out)
        return _questioned(models, study, overview, int(grid), int(top))


def _suiting(setup: Setup, model: Any, names: list[str]) -> tuple[Setup, list[str] | None]:
    """The task that suits a model, and the columns that it reads if it is fitted."""
    user_model.check_model(model)
    if setup.options.task is None and setup.options.target_bins is None:
        task: Task = "classification" if user_model.is_classifier(model) else "regression"
        setup = replace(setup, options=replace(setup.options, task=task))
    if not user_model.is_fitted(model):
        return setup, None
    read = user_model.inputs(model, setup.backend.schema.names) or names
    setup.backend.schema.require(read, "a column of the model")
    if (count := getattr(model, "n_features_in_", len(read))) != len(read):
        raise OptionError(
            f"the model was fitted on {count:,} unnamed columns, and there are {len(read):,}; list "
            "them in order with columns="
        )
    return setup, read


def _rows(backend: Backend, study: Study, names: list[str], model: Any) -> user_model.Rows:
    """Return the study's rows in the user's own library and types."""
    frame = backend.native_rows(names, study.places, study.frame)
    is_unnamed = hasattr(model, "n_features_in_") and user_model.inputs(model, names) is None
    return user_model.Rows(frame, names, is_unnamed)


def _given(model: Any, study: Study, table: user_model.Rows, held_out: bool | None) -> _Models:
    name = type(model).__name__

    def copies() -> list[Holdout]:
        return [user_model.Given.copy(model, study, table, rows) for rows in study.folds]

    if not user_model.is_fitted(model):
        return _Models(name, own := copies(), _CROSSED, own)
    itself = [user_model.Given(model, study, table, np.concatenate(study.folds))]
    if held_out is None:
        held_out = not user_model.has_learnt(model, study, table)
    if held_out:
        return _Models(name, itself, "the model as given, on these rows", itself)
    return _Models(
        name, copies(), f"{_CROSSED} of copies, as the model has seen these rows", itself
    )


def _questioned(models: _Models, study: Study, overview: Overview, grid: int, top: int) -> Effects:
    # A single model is judged on each fold in turn, to show how much that varies.
    ends = np.cumsum([len(rows) for rows in study.folds])
    cuts = ends[: -1 if len(models.judged) == 1 else 0]

    def judged(place: int | None = None) -> Any:
        parts = ((own, np.split(np.arange(len(own.rows)), cuts)) for own in models.judged)
        return np.concatenate([qualities(study, *each, place) for each in parts])

    whole, curves = judged(), Curves(study, models.explained, grid, top)
    losses, found = {}, {}
    with column_bar(replace(overview.fitter.feed, streams=False), len(study.features)) as bar:
        for place, feature in enumerate(study.features):
            losses[feature.name], found[feature.name] = whole - judged(place), curves.of(feature)
            bar.reach(place + 1)
    units = study.target.clusters
    are_copies = study.has_copies or bool(units and units.inferred and units.inferred.key is None)
    is_grouped = are_copies and len(models.judged) > 1
    method = models.method + ", with the copies of a row in one fold" * is_grouped
    performance = Performance.of(study, whole, method)
    return Effects(study, models.name, performance, losses, found, overview.skipped, top)
