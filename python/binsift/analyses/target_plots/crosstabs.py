"""The panels of `plot_crosstabs`: the share of each class in each bin of several columns."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from binsift import wording
from binsift.analyses.screening.function import screen
from binsift.analyses.screening.result import Screening
from binsift.analyses.screening.summary import Summary
from binsift.analyses.target_plots.stacks import class_counts
from binsift.binning.chart import require_drawable
from binsift.errors import nothing_left
from binsift.input.options import Source
from binsift.plots import builders
from binsift.plots.chart import INK, Axis, Chart, HeatMap, Panels, ReferenceLines


def crosstab_panels(
    data: Any, target: Source, screening: Screening, top: int, keywords: dict[str, Any]
) -> Panels:
    """Return a panel for each of the `top` columns of `screening`, which had these `keywords`.

    Constants and identifiers are left out. A continuous target is cut into classes.
    """
    names = [name for name in screening if not screening[name]._fit.remark][:top]
    if not names:
        skipped = dict(screening.skipped.rows())
        raise nothing_left("no column varies, so there is no cross table", skipped)
    note = wording.truncation_note(len(names), len(screening), "columns")
    if not screening._target.kind.has_classes:
        screening = _screen_quartiles(data, target, names, keywords)
    classes = screening._target.labels
    title = f"{wording.shorten(screening.target, 60)} by each column"
    subtitle = wording.sentence("each strip adds up to 100%", "strongest first", note)
    charts = [_crosstab(screening[name], classes) for name in names]
    return Panels(title, subtitle, charts, 3 if len(classes) <= 3 else 2)


def _screen_quartiles(
    data: Any, target: Source, names: Sequence[str], keywords: dict[str, Any]
) -> Screening:
    """Screen the columns `names` for the quartiles of a continuous `target`, at round cuts."""
    options: dict[str, Any] = keywords | {"columns": [], "task": None, "target_bins": "quantile"}
    mapping = screen(data, target, **options)._target.mapping
    if mapping and mapping.cuts and mapping.dtype.is_numeric() and mapping.dtype != pl.Decimal:
        options["target_bins"] = _rounded(mapping.cuts)
    options["columns"] = names
    screening: Screening = screen(data, target, **options)
    return screening


def _rounded(cuts: Sequence[float]) -> Sequence[float]:
    """Round `cuts` to a hundredth or less of their least gap, since they label the classes."""
    gap = min((high - low for low, high in pairwise(cuts)), default=0)
    if not 0 < gap < math.inf:
        return cuts
    digits = 2 - math.floor(math.log10(gap))
    return [round(cut, digits) for cut in cuts]


def _crosstab(summary: Summary, classes: Sequence[str]) -> Chart:
    """Return the heatmap of a `TargetSummary`: a strip for each bin, and one for all rows."""
    require_drawable(summary.bins)
    labels, counts = builders.pool_rare_classes(classes, class_counts(summary))
    shares = builders.shares(np.vstack([counts, counts.sum(0)]))
    texts = [list(map(wording.percent, row)) for row in shares]
    is_overall = np.arange(shares.size).reshape(shares.shape) >= counts.size
    heat = HeatMap(shares, (0, 1), texts=texts, is_bold=is_overall)
    marks = [heat, ReferenceLines([len(counts) - 0.5], colour=INK)]
    names = [*(wording.shorten(label, 26) for label in summary.bins.labels), "overall"]
    size = max(1.8, 0.52 * len(labels)), 0.23 * len(shares)
    title = wording.shorten(summary.feature, 40)
    explained = f"explains {wording.percent(summary.explained)}"
    subtitle = explained if summary.informative else "not informative"
    return Chart(title, subtitle, Axis.across(labels), Axis.down(names), marks, size)
