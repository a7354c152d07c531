"""How a number is spread: the kinds of figure of `plot_target` that take more than the bins."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from binsift import wording
from binsift.analyses.screening.chart import strength, summary_title
from binsift.analyses.screening.summary import Summary
from binsift.analyses.target_plots import stacks
from binsift.analyses.target_plots.spread import BARS, FINE, Cells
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

_FIVE = (0.05, 0.25, 0.5, 0.75, 0.95)


class Groups(NamedTuple):
    """How a number is spread in each class, or the target in each bin: a row of `counts` each."""

    summary: Summary
    target: Target
    cells: Cells
    counts: Floats

    @property
    def are_classes(self) -> bool:
        return self.target.kind.has_classes

    def named(self, most: int) -> tuple[list[str], Floats]:
        names = self.target.labels or self.summary.bins.labels
        if not self.are_classes:
            return list(names), self.counts
        names, counts = builders.pool_rare_classes(names, self.counts.T, most)
        return names, counts.T

    def colour(self, number: int) -> str:
        return COLOURS[stacks.shade(self.target, number)] if self.are_classes else BLUE


def spread(groups: Groups, *, is_violin: bool) -> Chart:
    """Classes lie along the column, which shows its cuts. Bins stand under the target."""
    summary, cells, is_flat = groups.summary, groups.cells, groups.are_classes
    (names, counts), edges, axis_range = (
        groups.named(16),
        cells.axis_range.edges(FINE),
        cells.axis_range,
    )
    marks: list[Mark] = []
    filled = np.flatnonzero(counts.sum(1) > 0).tolist()
    fives = np.array([cells.quantiles(counts[n], _FIVE) for n in filled]).reshape(-1, 5)
    fives = fives.clip(-FARTHEST, FARTHEST)
    for number, five in zip(filled, fives, strict=True):
        colour = groups.colour(number)
        if is_violin:
            size = summary.n_effective * counts[number].sum() / counts.sum()
            along, half = _violin(cells.histogram(counts[number], edges), edges, five, size)
            shape = (
                axis_range.to_axis_units(np.append(along, along[::-1])),
                number + np.append(half, -half[::-1]),
            )
            marks.append(Outline(*shape[:: 1 if is_flat else -1], colour=colour))
        look: Any = {"colour": "white", "width": 0.12} if is_violin else {"colour": colour}
        marks.append(Boxes([number], axis_range.to_axis_units(five)[None], is_flat, **look))
    ends = edges if is_violin or not fives.size else fives.ravel()
    hidden = _hidden(groups, counts.sum(0), edges if is_violin else None)
    subtitle = wording.sentence(strength(summary), "whiskers span the middle 90%", *hidden)
    if is_flat:
        ends = _padded(np.append(ends, _cuts(summary, axis_range)))
        x, y = axis_of(axis_range, summary.feature, ends), Axis.down(names, summary.target)
        # The numbers of the cuts stand above the first class.
        y = replace(
            y,
            limits=(
                len(names) - 0.5,
                -0.5 - 0.2 * len(names) ** 0.7 * bool(_cuts(summary, axis_range)),
            ),
        )
        size = 6.0, float(np.clip(0.8 * len(names), 2.8, 7))
        return Chart(
            summary_title(summary), subtitle, x, y, [*marks, *_marked(summary, axis_range)], size
        )
    means = np.array(summary.bins.statistics.means[0], float)
    marks.append(Curve(range(len(names)), means, "points", colour=RED, name="mean"))
    y = axis_of(axis_range, summary.target, _padded(np.append(ends, means)))
    size = float(np.clip(0.55 * len(names), 4.5, 9)), 3.3
    return Chart(
        summary_title(summary), subtitle, Axis.across(names, summary.feature), y, marks, size
    )


def _violin(bars: Floats, edges: Floats, five: Floats, rows: float) -> tuple[Floats, Floats]:
    """Places and half widths, by a normal kernel as wide as Silverman's rule has it."""
    centres, step = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    if not bars.any():
        return centres[:0], centres[:0]
    scale = (five[3] - five[1]) / 1.34 or (five[4] - five[0]) / 3.3
    # A few whole numbers are not to run into each other.
    width = max(0.9 * scale * max(1, rows) ** -0.2, 0.6 * step) if len(bars) > 12 else step / 7
    first, last = centres[bars > 0][[0, -1]]
    along = np.linspace(max(edges[0], first - 2 * width), min(edges[-1], last + 2 * width), FINE)
    density = np.exp(-0.5 * ((along[:, None] - centres) / width) ** 2) @ bars
    return along, 0.42 * density / density.max()


def histograms(groups: Groups) -> Chart:
    """Each adds up to one, so that a rare class shows as well as a common one."""
    summary, cells, (names, counts) = groups.summary, groups.cells, groups.named(len(COLOURS))
    edges, axis_range, total = cells.axis_range.edges(BARS), cells.axis_range, len(names)
    kept = largest_positions(counts.sum(1), len(COLOURS))
    names, counts = [names[number] for number in kept], counts[kept]
    notes = [
        wording.truncation_note(len(kept), total, "bins", "largest"),
        *_hidden(groups, counts.sum(0), edges),
    ]
    bars = cells.histogram(np.nan_to_num(builders.shares(counts)), edges)
    shown, marks = axis_range.to_axis_units(edges), list[Mark]()
    for number, (name, own) in enumerate(zip(names, bars, strict=True)):
        colour = groups.colour(number) if groups.are_classes else COLOURS[number % len(COLOURS)]
        at, width = (shown[1:] + shown[:-1]) / 2, np.diff(shown)
        marks.append(Bars(at, own, width=width, opacity=0.55, colour=colour, name=name))
    along, group = (summary.feature, summary.target)[:: 1 if groups.are_classes else -1]
    marks += _marked(summary, axis_range) if groups.are_classes else []
    return Chart(
        summary_title(summary),
        wording.sentence(strength(summary), *notes),
        axis_of(axis_range, along, edges),
        Axis(
            f"share of each {'class' if groups.are_classes else 'bin'}",
            "percent",
            (0, 1.2 * bars.max() or 1),
        ),
        marks,
        legend=group,
    )


def density(summary: Summary, x: Cells, y: Cells, counts: Floats) -> Chart:
    across, down = x.axis_range.edges(BARS), y.axis_range.edges(BARS)
    grid = x.histogram(y.histogram(counts, down).T, across) / (counts.sum() or 1)
    # A few crowded cells must not leave all others white.
    top = float(np.quantile(grid[grid > 0], 0.98)) if grid.any() else 1
    marks: list[Mark] = [
        HeatMap(
            np.where(grid > 0, grid, np.nan),
            (-top / 8, top),
            scale=Axis("share of the rows", "percent", (0, top)),
            blank="white",
        )
    ]
    mapping, means = summary.bins.mapping, np.array(summary.bins.statistics.means[0], float)
    ends = np.clip([-np.inf, *map(float, mapping.cuts or ()), np.inf], across[0], across[-1])
    if mapping.size:
        steps = (
            x.axis_range.to_axis_units(np.repeat(ends, 2)[1:-1]),
            np.repeat(means[: mapping.size], 2),
        )
        marks.append(Curve(*steps, "line", colour=RED, name="mean in each bin"))
    beyond = 1 - grid.sum() if counts.any() else 0
    subtitle = wording.sentence(strength(summary), *_notes(summary, beyond))
    axes = (
        axis_of(x.axis_range, summary.feature, across),
        axis_of(y.axis_range, summary.target, down),
    )
    return Chart(
        summary_title(summary),
        subtitle,
        *axes,
        [*marks, *_marked(summary, x.axis_range)],
        (5.6, 3.8),
    )


def _padded(values: Floats) -> Floats:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * (high - low) or max(0.5, 1e-9 * abs(high))
    return np.array([low - margin, high + margin])


def _cuts(summary: Summary, axis_range: AxisRange) -> list[float]:
    return [
        float(cut)
        for cut in summary.bins.mapping.cuts or ()
        if axis_range.low <= cut <= axis_range.high
    ]


def _marked(summary: Summary, axis_range: AxisRange) -> Sequence[Mark]:
    mapping = summary.bins.mapping
    cuts = [cut for cut in mapping.cuts or () if axis_range.low <= cut <= axis_range.high]
    # Between whole numbers, the line stands where the bins part.
    at = np.floor(np.array(cuts, float)) + 0.5 if axis_range.is_whole else np.array(cuts, float)
    texts = [f"≤ {text}" for text in labels.texts(cuts, mapping.dtype)]
    return (
        [ReferenceLines(axis_range.to_axis_units(at), True, texts, colour=INK, name="chosen cuts")]
        if cuts
        else []
    )


def _hidden(groups: Groups, counts: Floats, edges: Floats | None) -> list[str]:
    shown = counts.sum() if edges is None else groups.cells.histogram(counts, edges).sum()
    notes = _notes(groups.summary, 1 - shown / counts.sum() if counts.any() else 0)
    # Missing values have a bin of their own among the groups.
    return notes if groups.are_classes else notes[1:]


def _notes(summary: Summary, beyond: float) -> list[str]:
    """What a figure leaves out."""
    mapping, shares = summary.bins.mapping, summary.bins.statistics.shares
    special = sum(share or 0 for share in shares[mapping.size : mapping.missing])
    aside = {"missing": summary.missing_share, "special codes": special}
    told = " and ".join(
        f"{wording.percent(share)} {name}" for name, share in aside.items() if share
    )
    return [
        told and f"{told}, not shown",
        f"{wording.percent(beyond)} beyond the axes" if beyond > 1e-12 else "",
    ]
