"""How a number is spread: the kinds of figure of `plot_target` that take more than the bins."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from binsift import wording
from binsift.analyses.screening.chart import strength_text, summary_title
from binsift.analyses.screening.summary import Summary
from binsift.analyses.target_plots.spread import BARS, FINE_BARS, Cells
from binsift.analyses.target_plots.stacks import class_colour
from binsift.input import labels
from binsift.ndarrays import Floats, largest_positions
from binsift.plots import builders
from binsift.plots.axis_range import FARTHEST, AxisRange
from binsift.plots.builders import axis_of
from binsift.plots.chart import (
    BLUE,
    COLOURS,
    INK,
    RED,
    Axis,
    Bars,
    Boxes,
    Chart,
    Curve,
    HeatMap,
    Mark,
    Outline,
    ReferenceLines,
)
from binsift.targets.target import Target

# The quantiles that a box and its whiskers show.
_BOX_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MAX_BOXES = 16


class Groups(NamedTuple):
    """How a column is spread in each class, or else a continuous target in each bin."""

    summary: Summary
    target: Target
    cells: Cells
    # A row for each group, with its weight in each cell.
    counts: Floats

    @property
    def are_classes(self) -> bool:
        """Whether the groups are the target's classes, and not the column's bins."""
        return self.target.kind.has_classes

    def pooled(self, max_classes: int) -> tuple[list[str], Floats]:
        """Return the groups' names and counts, with the rarest of too many classes pooled."""
        if not self.are_classes:
            return list(self.summary.bins.labels), self.counts
        names, counts = builders.pool_rare_classes(self.target.labels, self.counts.T, max_classes)
        return names, counts.T

    def notes(self, counts: Floats, edges: Floats | None) -> list[str]:
        """Say what a figure of these groups' `counts` leaves out, if it stops at the `edges`."""
        total = counts.sum(0)
        shown = total.sum() if edges is None else self.cells.histogram(total, edges).sum()
        notes = _notes(self.summary, 1 - shown / total.sum() if total.any() else 0)
        # Among bins, the missing values and the special codes are shown as groups.
        return notes if self.are_classes else notes[1:]


def boxes(groups: Groups, *, is_violin: bool) -> Chart:
    """Return a box or a violin for each group: lying for classes, and standing for bins."""
    summary, cells, axis_range = groups.summary, groups.cells, groups.cells.axis_range
    names, counts = groups.pooled(_MAX_BOXES)
    edges, is_lying = axis_range.edges(FINE_BARS), groups.are_classes
    filled = np.flatnonzero(counts.sum(1) > 0).tolist()
    quantiles = np.array([cells.quantiles(counts[number], _BOX_SHARES) for number in filled])
    quantiles = quantiles.clip(-FARTHEST, FARTHEST)
    marks: list[Mark] = []
    for number, box in zip(filled, quantiles, strict=True):
        colour = class_colour(groups.target, number) if groups.are_classes else BLUE
        if is_violin:
            rows = summary.n_effective * counts[number].sum() / counts.sum()
            along, half = _violin(cells.histogram(counts[number], edges), edges, box, rows)
            along = axis_range.to_axis_units(np.append(along, along[::-1]))
            across = number + np.append(half, -half[::-1])
            outline = (along, across) if is_lying else (across, along)
            marks.append(Outline(*outline, colour=colour))
        style: Any = {"colour": "white", "width": 0.12} if is_violin else {"colour": colour}
        marks.append(Boxes([number], axis_range.to_axis_units(box)[None], is_lying, **style))
    extent = edges if is_violin or not filled else quantiles.ravel()
    notes = groups.notes(counts, edges if is_violin else None)
    subtitle = wording.sentence(strength_text(summary), "whiskers span the middle 90%", *notes)
    if is_lying:
        cuts = np.array(_visible_cuts(summary, axis_range), float)
        marks += _cut_lines(summary, axis_range)
        x = axis_of(axis_range, summary.feature, _padded(np.append(extent, cuts)))
        # The labels of the cuts stand above the first class.
        headroom = 0.2 * len(names) ** 0.7 if len(cuts) else 0
        y = replace(Axis.down(names, summary.target), limits=(len(names) - 0.5, -0.5 - headroom))
        size = 6.0, float(np.clip(0.8 * len(names), 2.8, 7))
    else:
        means = np.array(summary.bins.statistics.means[0], float)
        marks.append(Curve(range(len(names)), means, "points", colour=RED, name="mean"))
        x = Axis.across(names, summary.feature)
        y = axis_of(axis_range, summary.target, _padded(np.append(extent, means)))
        size = float(np.clip(0.55 * len(names), 4.5, 9)), 3.3
    return Chart(summary_title(summary), subtitle, x, y, marks, size)


def _violin(bars: Floats, edges: Floats, box: Floats, rows: float) -> tuple[Floats, Floats]:
    """Return points along a violin and its half width at each, by Silverman's normal kernel."""
    centres, step = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    if not bars.any():
        return centres[:0], centres[:0]
    scale = (box[3] - box[1]) / 1.34 or (box[4] - box[0]) / 3.3
    # A few whole numbers are not to run into each other.
    width = max(0.9 * scale * max(1, rows) ** -0.2, 0.6 * step) if len(bars) > 12 else step / 7
    first, last = centres[bars > 0][[0, -1]] + [-2 * width, 2 * width]
    along = np.linspace(max(edges[0], first), min(edges[-1], last), FINE_BARS)
    density = np.exp(-0.5 * ((along[:, None] - centres) / width) ** 2) @ bars
    return along, 0.42 * density / density.max()


def histograms(groups: Groups) -> Chart:
    """Return overlaid histograms. Each adds up to one, so that a rare group shows too."""
    summary, axis_range = groups.summary, groups.cells.axis_range
    names, counts = groups.pooled(len(COLOURS))
    kept, edges = largest_positions(counts.sum(1), len(COLOURS)), axis_range.edges(BARS)
    truncation = wording.truncation_note(len(kept), len(names), "bins", "largest")
    subtitle = wording.sentence(
        strength_text(summary), truncation, *groups.notes(counts[kept], edges)
    )
    heights = groups.cells.histogram(np.nan_to_num(builders.shares(counts[kept])), edges)
    shown = axis_range.to_axis_units(edges)
    at, width = (shown[1:] + shown[:-1]) / 2, np.diff(shown)
    marks: list[Mark] = []
    for number, (group, bars) in enumerate(zip(kept, heights, strict=True)):
        colour = class_colour(groups.target, number)
        marks.append(Bars(at, bars, width=width, opacity=0.55, colour=colour, name=names[group]))
    if groups.are_classes:
        marks += _cut_lines(summary, axis_range)
        x_name, legend, noun = summary.feature, summary.target, "class"
    else:
        x_name, legend, noun = summary.target, summary.feature, "bin"
    x = axis_of(axis_range, x_name, edges)
    y = Axis(f"share of each {noun}", "percent", (0, 1.2 * heights.max() or 1))
    return Chart(summary_title(summary), subtitle, x, y, marks, legend=legend)


def density(summary: Summary, x: Cells, y: Cells, counts: Floats) -> Chart:
    """Return a heatmap of the `counts` of a column and a continuous target, and each bin's mean."""
    x_edges, y_edges = x.axis_range.edges(BARS), y.axis_range.edges(BARS)
    grid = x.histogram(y.histogram(counts, y_edges).T, x_edges) / (counts.sum() or 1)
    # A few crowded cells must not leave all others white.
    darkest = float(np.quantile(grid[grid > 0], 0.98)) if grid.any() else 1
    scale = Axis("share of the rows", "percent", (0, darkest))
    shares = np.where(grid > 0, grid, np.nan)
    marks: list[Mark] = [HeatMap(shares, (-darkest / 8, darkest), scale=scale, blank="white")]
    mapping = summary.bins.mapping
    if mapping.size:
        ends = np.clip([-np.inf, *map(float, mapping.cuts or ()), np.inf], x_edges[0], x_edges[-1])
        steps = x.axis_range.to_axis_units(np.repeat(ends, 2)[1:-1])
        means = np.array(summary.bins.statistics.means[0][: mapping.size], float)
        marks.append(Curve(steps, np.repeat(means, 2), "line", colour=RED, name="mean in each bin"))
    marks += _cut_lines(summary, x.axis_range)
    beyond = 1 - grid.sum() if counts.any() else 0
    subtitle = wording.sentence(strength_text(summary), *_notes(summary, beyond))
    x_axis = axis_of(x.axis_range, summary.feature, x_edges)
    y_axis = axis_of(y.axis_range, summary.target, y_edges)
    return Chart(summary_title(summary), subtitle, x_axis, y_axis, marks, (5.6, 3.8))


def _padded(values: Floats) -> Floats:
    """Return the ends of an axis that shows `values` with a margin."""
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * (high - low) or max(0.5, 1e-9 * abs(high))
    return np.array([low - margin, high + margin])


def _visible_cuts(summary: Summary, axis_range: AxisRange) -> list[float]:
    cuts = summary.bins.mapping.cuts or ()
    return [cut for cut in cuts if axis_range.low <= cut <= axis_range.high]


def _cut_lines(summary: Summary, axis_range: AxisRange) -> list[Mark]:
    """Return the labelled lines at the column's cuts, if any is on the axis."""
    if not (cuts := _visible_cuts(summary, axis_range)):
        return []
    # Between whole numbers, the line stands where the bins part.
    at = np.floor(np.array(cuts, float)) + 0.5 if axis_range.is_whole else np.array(cuts, float)
    texts = [f"≤ {text}" for text in labels.texts(cuts, summary.bins.mapping.dtype)]
    at = axis_range.to_axis_units(at)
    return [ReferenceLines(at, True, texts, colour=INK, name="chosen cuts")]


def _notes(summary: Summary, beyond: float) -> list[str]:
    """Return a note on the rows that are set aside, and one on the share `beyond` the axes."""
    mapping, shares = summary.bins.mapping, summary.bins.statistics.shares
    special = sum(share or 0 for share in shares[mapping.size : mapping.missing])
    aside = {"missing": summary.missing_share, "special codes": special}
    parts = [f"{wording.percent(share)} {name}" for name, share in aside.items() if share]
    return [
        f"{' and '.join(parts)}, not shown" if parts else "",
        f"{wording.percent(beyond)} beyond the axes" if beyond > 1e-12 else "",
    ]
