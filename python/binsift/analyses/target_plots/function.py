"""`plot_target` and `plot_crosstabs`: from rows to a figure."""

import re
from collections.abc import Hashable
from typing import Any, Literal, Unpack, get_args

import polars as pl

from binsift.analyses.screening.function import fitted_column, screen
from binsift.analyses.screening.summary import summarize
from binsift.analyses.target_plots import distributions, spread, stacks
from binsift.analyses.target_plots.crosstabs import crosstab_panels
from binsift.analyses.target_plots.spread import Cells
from binsift.backends.libraries import opened
from binsift.binning.chart import require_drawable
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.errors import OptionError
from binsift.forks import require_engine
from binsift.input import forms
from binsift.input.forms import check_choice, check_integer
from binsift.input.options import Keywords, Names, Source
from binsift.optional import needs
from binsift.plots import interactive, output
from binsift.plots.chart import Chart

type Kind = Literal["auto", "stacked", "mosaic", "violin", "box", "hist", "density"]
# More levels make a mosaic.
_FEW_LEVELS = 8


def plot_target(
    data: Any,
    target: Source,
    explanatory: Hashable,
    kind: Kind = "auto",
    backend: Literal["matplotlib", "plotly"] = "matplotlib",
    *,
    ax: Any = None,
    unit: Source | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """Draw how the target varies with one column, with the chosen cuts marked.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression.
        explanatory: The name of the column.
        kind: For classes by levels "stacked" or "mosaic"; if either is a number "violin", "box" or
            "hist"; if both are, also "density". "auto" picks one.
        backend: "plotly" gives an interactive twin.
        ax: The matplotlib axes to draw on; by default those of a new figure.
        unit: As in `screen`.
        **options: Those of `target_summary`; see docs/api.md.

    Returns:
        The matplotlib axes, or the Plotly figure.
    """
    check_choice("kind", kind, get_args(Kind.__value__))
    check_choice("backend", backend, ("matplotlib", "plotly"))
    is_static = backend == "matplotlib"
    if ax is not None and not is_static:
        raise OptionError("ax= is for matplotlib; drop it, or backend='plotly'")
    require_engine("plot_target")
    library = needs("matplotlib" if is_static else "plotly.graph_objects", "plot_target")
    fitter, fitted = fitted_column(data, titled(target), explanatory, None, unit, options)
    kind = _auto(fitter, fitted, is_static=is_static) if kind == "auto" else kind
    chart = _chart(fitter, fitted, kind, forms.thread_count(options.get("n_jobs")))
    return output.draw(chart, ax) if is_static else library.Figure(interactive.as_json(chart))


def titled(target: Source) -> Any:
    """An expression without a name of its own, named by what it computes and not by its column."""
    if not isinstance(target, pl.Expr) or target.meta.is_column_selection(allow_aliasing=True):
        return target
    if not target.meta.undo_aliases().meta.eq(target):
        return target
    text = re.sub(r'col\("(.*?)"\)', r"\1", str(target))
    text = re.sub(r"dyn \w+: |[\[\]]", "", text)
    return target.alias(re.sub(r"(?<![\w)])\(([^()]*)\)", r"\1", text))


def _auto(fitter: Fitter, fitted: FittedColumn, *, is_static: bool) -> Kind:
    if not fitter.target.kind.has_classes:
        return "density" if fitted.mapping.is_cut else "box"
    if not fitted.mapping.is_cut:
        levels = sum(map(len, fitted.mapping.groups or ()))
        return "stacked" if levels <= _FEW_LEVELS and fitted.mapping.other is None else "mosaic"
    if fitter.target.classes.dtype == pl.Boolean:
        return "hist"
    return "violin" if is_static else "box"


def _chart(fitter: Fitter, fitted: FittedColumn, kind: Kind, threads: int) -> Chart:
    summary, has_classes = summarize(fitted, fitter.target), fitter.target.kind.has_classes
    require_drawable(summary.bins)
    where = f"kind={kind!r} needs"
    if kind in ("stacked", "mosaic"):
        if not has_classes:
            raise OptionError(
                f"{where} classes, but {summary.target!r} is continuous; pass target_bins="
            )
        return stacks.stacked(summary, fitter.target, is_mosaic=kind == "mosaic")
    if kind == "density" and has_classes:
        raise OptionError(
            f"{where} a continuous target, but {summary.target!r} has classes; try 'violin'"
        )
    x = y = None
    if kind == "density" or has_classes:
        if not fitted.mapping.is_cut:
            way = "stacked" if has_classes else "box"
            raise OptionError(f"{where} numbers, but column {fitted.name!r} has none; try {way!r}")
        like = spread.Plain.of_fit(fitter, fitted)
        x = Cells.of(fitter, like, threads, finely=has_classes)
    if not has_classes:
        y = Cells.of(fitter, None, threads, finely=x is None)
    counts = spread.counted(fitter, fitted, x, y)
    if x and y:
        return distributions.density(summary, x, y, counts)
    cells = x or y
    assert cells is not None
    groups = distributions.Groups(summary, fitter.target, cells, counts.T if x else counts)
    return (
        distributions.histograms(groups)
        if kind == "hist"
        else distributions.spread(groups, is_violin=kind == "violin")
    )


def plot_crosstabs(
    data: Any,
    target: Source,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    top: int = 35,
    ax: Any = None,
    unit: Source | None = None,
    **options: Unpack[Keywords],
) -> Any:
    """Draw a heatmap for each column, of the target's classes in each level or bin.

    Args:
        data: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        target: A column name, or a Polars expression. A continuous one is cut at its quartiles.
        columns: The columns to draw, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        top: How many of the strongest columns to draw.
        ax: Matplotlib axes whose place the heatmaps take; by default they get a new figure.
        unit: As in `screen`.
        **options: Those of `screen`; see docs/api.md.

    Returns:
        The matplotlib figure.
    """
    check_integer("top", top, 1)
    needs("matplotlib", "plot_crosstabs")
    data, target = opened(data), titled(target)
    keywords: dict[str, Any] = {"columns": columns, "exclude": exclude, "unit": unit, **options}
    return output.draw(
        crosstab_panels(data, target, screen(data, target, **keywords), top, keywords), ax
    )
