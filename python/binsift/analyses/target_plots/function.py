"""`plot_target` and `plot_crosstabs`: from rows to a figure."""

import re
from collections.abc import Hashable
from typing import Any, Literal, Unpack, get_args

import polars as pl

from binsift.analyses.screening.function import fitted_column, screen
from binsift.analyses.screening.summary import summarize
from binsift.analyses.target_plots import distributions, stacks
from binsift.analyses.target_plots.crosstabs import crosstab_panels
from binsift.analyses.target_plots.spread import Cells, count_jointly, without_special
from binsift.backends.libraries import opened
from binsift.binning.chart import require_drawable
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Fitter
from binsift.errors import OptionError
from binsift.forks import require_engine
from binsift.input import forms
from binsift.input.docstrings import documented
from binsift.input.forms import check_choice, check_integer
from binsift.input.options import Keywords, Names, Source
from binsift.optional import needs
from binsift.plots import interactive, output
from binsift.plots.chart import Chart

type Kind = Literal["auto", "stacked", "mosaic", "violin", "box", "hist", "density"]
# With more levels than this, "auto" is a mosaic.
_FEW_LEVELS = 8


@documented(Keywords)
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

    The column is binned as in `target_summary`. The figure is drawn from counts, so it takes no
    more memory with more rows. Whiskers span the middle 90% of a group, and an axis stops short of
    a few far values.

    Args:
        {data target}
        explanatory: The name of the column.
        kind: "stacked" or "mosaic" shows the classes in each bin. "violin", "box" or "hist" shows a
            number in each class, or a continuous target in each bin. "density" shows a continuous
            target against a number. "auto" picks one that suits the target and the column.
        backend: "matplotlib", or "plotly" for an interactive figure of the same numbers.
        {ax unit}
        {**options}

    Returns:
        The matplotlib axes, or the Plotly figure.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, or the target is constant.
        MissingExtraError: The library of the `backend` is not installed.
        OptionError: An option's value is not allowed, `kind` does not suit the target or the
            column, or `ax` comes with Plotly.

    Example:
        >>> import binsift as bs
        >>> ax = bs.plot_target(bs.datasets.loans(2000), "defaulted", "debt_ratio")
        >>> ax.get_xlabel(), ax.get_ylabel()
        ('debt_ratio', 'share of each class')
    """
    check_choice("kind", kind, get_args(Kind.__value__))
    check_choice("backend", backend, ("matplotlib", "plotly"))
    is_static = backend == "matplotlib"
    if ax is not None and not is_static:
        raise OptionError("ax= is for matplotlib; drop it, or backend='plotly'")
    require_engine("plot_target")
    library = needs("matplotlib" if is_static else "plotly.graph_objects", "plot_target")
    fitter, fitted = fitted_column(data, with_title(target), explanatory, None, unit, options)
    kind = _default_kind(fitter, fitted, is_static=is_static) if kind == "auto" else kind
    chart = _chart(fitter, fitted, kind, forms.thread_count(options.get("n_jobs")))
    return output.draw(chart, ax) if is_static else library.Figure(interactive.as_json(chart))


def with_title(target: Source) -> Any:
    """Return `target`, but name an expression without an alias by what it computes."""
    if not isinstance(target, pl.Expr) or target.meta.is_column_selection(allow_aliasing=True):
        return target
    if not target.meta.undo_aliases().meta.eq(target):
        return target
    text = re.sub(r'col\("(.*?)"\)', r"\1", str(target))
    text = re.sub(r"dyn \w+: |[\[\]]", "", text)
    return target.alias(re.sub(r"(?<![\w)])\(([^()]*)\)", r"\1", text))


def _default_kind(fitter: Fitter, fitted: FittedColumn, *, is_static: bool) -> Kind:
    """Return the kind of figure that "auto" stands for."""
    if not fitter.target.kind.has_classes:
        return "density" if fitted.mapping.is_cut else "box"
    if not fitted.mapping.is_cut:
        levels = sum(map(len, fitted.mapping.groups or ()))
        return "stacked" if levels <= _FEW_LEVELS and fitted.mapping.other is None else "mosaic"
    if fitter.target.classes.dtype == pl.Boolean:
        return "hist"
    return "violin" if is_static else "box"


def _chart(fitter: Fitter, fitted: FittedColumn, kind: Kind, threads: int) -> Chart:
    """Return the chart of this `kind`, or refuse one that does not suit the target and column."""
    target, summary = fitter.target, summarize(fitted, fitter.target)
    require_drawable(summary.bins)
    has_classes, lead = target.kind.has_classes, f"kind={kind!r} needs"
    if kind in ("stacked", "mosaic"):
        if not has_classes:
            problem = f"{summary.target!r} is continuous; pass target_bins="
            raise OptionError(f"{lead} classes, but {problem}")
        return stacks.stacked(summary, target, is_mosaic=kind == "mosaic")
    if kind == "density" and has_classes:
        problem = f"{summary.target!r} has classes; try 'violin'"
        raise OptionError(f"{lead} a continuous target, but {problem}")
    x = y = None
    if kind == "density" or has_classes:
        if not fitted.mapping.is_cut:
            other = "stacked" if has_classes else "box"
            raise OptionError(f"{lead} numbers, but column {fitted.name!r} has none; try {other!r}")
        x = Cells.of(fitter, without_special(fitter, fitted), threads, finely=has_classes)
    if not has_classes:
        y = Cells.of(fitter, None, threads, finely=x is None)
    counts = count_jointly(fitter, fitted, x, y)
    if x and y:
        return distributions.density(summary, x, y, counts)
    cells = x or y
    assert cells is not None
    groups = distributions.Groups(summary, target, cells, counts.T if x else counts)
    if kind == "hist":
        return distributions.histograms(groups)
    return distributions.boxes(groups, is_violin=kind == "violin")


@documented(Keywords)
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

    The columns are ranked and binned as in `screen`, and the strongest come first. A continuous
    target is cut at its quartiles, or by `target_bins`. Constants and identifiers are left out.

    Args:
        {data target columns exclude}
        top: How many of the strongest columns to draw.
        ax: Matplotlib axes whose place the heatmaps take. None makes a new figure.
        {unit}
        {**options}

    Returns:
        The matplotlib figure.

    Raises:
        ColumnNotFoundError: A name is not a column.
        DataError: The table has no rows, the target is constant, or no column varies.
        MissingExtraError: matplotlib is not installed.
        OptionError: An option's value is not allowed, or does not suit the target.

    Example:
        >>> import binsift as bs
        >>> figure = bs.plot_crosstabs(bs.datasets.loans(2000), "defaulted", ["grade", "secured"])
        >>> len(figure.axes)
        2
    """
    check_integer("top", top, 1)
    needs("matplotlib", "plot_crosstabs")
    data, target = opened(data), with_title(target)
    keywords: dict[str, Any] = {"columns": columns, "exclude": exclude, "unit": unit, **options}
    panels = crosstab_panels(data, target, screen(data, target, **keywords), top, keywords)
    return output.draw(panels, ax)
