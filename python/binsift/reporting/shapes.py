"""How the target moves across one column's bins, in a sentence."""

from functools import partial
from itertools import pairwise

import numpy as np

from binsift import _core, wording
from binsift.analyses.screening.summary import Summary
from binsift.input import labels
from binsift.ndarrays import Floats
from binsift.reporting.analyses import Analyses


def describe_shape(summary: Summary, analyses: Analyses) -> str:
    """Return a column's main thresholds, or else its lowest and highest level, in words.

    Of more than two classes, the sentence is about the one that moves most.
    """
    statistics, mapping, target = summary.bins.statistics, summary.bins.mapping, analyses.target
    weights, overall = np.array(statistics.shares, float), np.array(statistics.overall)[:, None]
    by_class = np.array(statistics.means, float)
    by_class = np.where(np.isnan(by_class), overall, by_class)
    # Halved and in units of their range, so that nothing overflows.
    spread = float(np.ptp(by_class / 2)) or 1
    gaps = (by_class / 2 - overall / 2) / spread
    number = int(np.argmax(gaps**2 @ weights))
    means, name = by_class[number], wording.quoted(summary.feature)
    has_classes = target.kind.has_classes
    label = wording.shorten(target.labels[target.reported[number]]) if has_classes else None
    what = f"the {target.kind.phrase(wording.quoted(target.name), label)}"
    text = wording.percent if has_classes else partial(wording.number, spread=spread)
    if not (mapping.is_cut and mapping.size > 1):
        ends = _extreme_bins(means, analyses.confidence_intervals(summary)[:, number])
        low, high = (f"{text(means[n])} for {wording.quoted(summary.bins.labels[n])}" for n in ends)
        return f"By {name}, {what} is as low as {low} and as high as {high}."
    edges = _core.main_edges(weights[: mapping.size], gaps[number, : mapping.size])
    cuts = labels.texts([(mapping.cuts or ())[edge - 1] for edge in edges[1:-1]], mapping.dtype)
    runs = [text(np.average(means[a:b], weights=weights[a:b] + 1e-300)) for a, b in pairwise(edges)]
    steps = [f"{mean} up to {cut}" for mean, cut in zip(runs, cuts, strict=False)]
    steps.append(f"{runs[-1]} above")
    main = "main " if len(runs) < mapping.size else ""
    head = f"threshold in {name} is" if len(cuts) == 1 else f"thresholds in {name} are"
    shape = f"The {main}{head} {wording.join_and(cuts)}: {what} is {wording.join_and(steps)}."
    for position, codes in enumerate(mapping.special, mapping.size):
        if statistics.counts[position]:
            code, mean = wording.join_and(labels.texts(codes, mapping.dtype)), text(means[position])
            shape += f" Where {name} is {code}, which is set apart as a code, it is {mean}."
    if summary.bins.has_missing and statistics.counts[-1] >= 10:
        shape += f" Where {name} is missing, it is {text(means[-1])}."
    return shape


def _extreme_bins(means: Floats, intervals: Floats) -> tuple[np.intp, np.intp]:
    """Return the lowest and the highest bin of a column of levels."""
    # They go by their intervals, so that a handful of rows makes no extreme.
    low, high = intervals.T
    lowest = np.where(np.isnan(high), np.inf, high).argmin()
    highest = np.where(np.isnan(low), -np.inf, low).argmax()
    return (lowest, highest) if means[lowest] < means[highest] else (means.argmin(), means.argmax())
