"""The tree of a `Dendrogram`."""

from typing import TYPE_CHECKING

import numpy as np

from binsift import wording
from binsift.plots.chart import COLOURS, GREY, Axis, Chart, Curve, Mark

if TYPE_CHECKING:
    from binsift.analyses.dendrogram.result import Dendrogram

# Joins below this distance have the colour of their branch, and the others are grey.
_CLOSE = 0.85


def of_dendrogram(result: Dendrogram) -> Chart:
    """Return the chart of the tree, with its leaves on the left."""
    linkage, n_leaves = result.linkage, len(result.labels)
    # For each leaf and then each join: its distance, its height on the page, and one of its leaves.
    nodes = [(0.0, float(leaf), leaf) for leaf in range(n_leaves)]
    brackets = []
    for upper, lower, distance, _ in linkage:
        (x1, y1, leaf), (x2, y2, _) = nodes[int(upper)], nodes[int(lower)]
        nodes.append((distance, (y1 + y2) / 2, leaf))
        brackets.append(([x1, distance, distance, x2, np.nan], [y1, y1, y2, y2, np.nan]))
    is_close = linkage[:, 2] < _CLOSE
    leaf_branches = result.branches(int((~is_close).sum()) + 1)["branch"].to_numpy()
    join_branches = np.where(is_close, leaf_branches[[leaf for *_, leaf in nodes[n_leaves:]]], -1)
    marks: list[Mark] = []
    for number, branch in enumerate(np.unique(join_branches), 0 if is_close.all() else -1):
        x, y = np.hstack([brackets[join] for join in np.flatnonzero(join_branches == branch)])
        marks.append(Curve(x, y, "line", colour=GREY if branch < 0 else COLOURS[number % 6]))
    subtitle = wording.sentence(
        "items that join early go together",
        wording.truncation_note(n_leaves, result.n_candidates, "levels and numbers", "weightiest"),
    )
    axis = Axis("1 \N{MINUS SIGN} correlation", limits=(-0.01, 1.04 * max(0.1, linkage[-1, 2])))
    size = 4.6, 0.2 * max(6, n_leaves)
    return Chart("What goes with what", subtitle, axis, Axis.down(result.labels), marks, size)
