"""How the target moves across one column's bins, in a sentence."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from binsift import wording
from binsift.analyses.screening.summary import Summary
from binsift.input import labels
from binsift.ndarrays import Floats

# Two thresholds are told if they explain so many times what the best single one does.
_SECOND_PAYS = 1.3
# Of more cuts, only some are tried in pairs.
_PAIRED_CUTS = 40


def shape(summary: Summary) -> str:
    """Of more than two classes, the one that moves most."""
    known, target, mapping = summary.bins.statistics, summary._target, summary.bins.mapping
    weights, means = np.array(known.shares, float), np.array(known.means, float)
    means = np.where(np.isnan(means), np.array(known.overall)[:, None], means)
    # Halved and in units of their range, so that nothing overflows.
    reach = float(np.ptp(means / 2)) or 1
    gaps = (means / 2 - np.array(known.overall)[:, None] / 2) / reach
    number, name = int(np.argmax(gaps**2 @ weights)), wording.quoted(summary.feature)
    label = wording.shorten(target.labels[target.reported[number]]) if target.labels else None
    what = f"the {target.kind.phrase(wording.quoted(target.name), label)}"
    text = wording.percent if target.kind.has_classes else partial(wording.number, spread=reach)
    own = means[number]
    if not (mapping.is_cut and mapping.size > 1):
        # By their intervals, so that a handful of rows makes no extreme.
        low, high = summary._intervals()[:, number].T
        ends = (
            np.where(np.isnan(high), np.inf, high).argmin(),
            np.where(np.isnan(low), -np.inf, low).argmax(),
        )
        ends = ends if own[ends[0]] < own[ends[1]] else (own.argmin(), own.argmax())
        least, most = (f"{text(own[n])} for {wording.quoted(summary.bins.labels[n])}" for n in ends)
        return f"By {name}, {what} is as low as {least} and as high as {most}."
    edges = _main_edges(weights[: mapping.size], gaps[number, : mapping.size])
    cuts = labels.texts([(mapping.cuts or ())[edge - 1] for edge in edges[1:-1]], mapping.dtype)
    levels = [text(np.average(own[a:b], weights=weights[a:b] + 1e-300)) for a, b in pairwise(edges)]
    steps = [
        *(f"{level} up to {cut}" for level, cut in zip(levels, cuts, strict=False)),
        f"{levels[-1]} above",
    ]
    main = "main " * (len(edges) <= mapping.size)
    head = f"threshold in {name} is" if len(cuts) == 1 else f"thresholds in {name} are"
    told = f"The {main}{head} {wording.join_and(cuts)}: {what} is {wording.join_and(steps)}."
    for place, codes in enumerate(mapping.special, mapping.size):
        if known.counts[place]:
            code = wording.join_and(labels.texts(codes, mapping.dtype))
            told += (
                f" Where {name} is {code}, which is set apart as a code, it is {text(own[place])}."
            )
    if summary.bins.has_missing and known.counts[-1] >= 10:
        told += f" Where {name} is missing, it is {text(own[-1])}."
    return told


def _main_edges(weights: Floats, gaps: Floats) -> Sequence[int]:
    """Those of the two or three runs of bins that explain the most."""
    size, totals, sums = (
        len(weights),
        np.append(0, weights.cumsum()),
        np.append(0, (weights * gaps).cumsum()),
    )

    def gain(inner: Sequence[int]) -> float:
        edges = [0, *inner, size]
        return float((np.diff(sums[edges]) ** 2 / np.diff(totals[edges]).clip(1e-300)).sum())

    one = max(([edge] for edge in range(1, size)), key=gain)
    two = max(combinations(range(1, size, 1 + size // _PAIRED_CUTS), 2), key=gain, default=one)
    pays = gain(two) - gain([]) > _SECOND_PAYS * (gain(one) - gain([]))
    return [0, *(two if pays else one), size]
