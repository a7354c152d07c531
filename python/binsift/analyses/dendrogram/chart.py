"""The tree of a `Dendrogram`."""

from typing import TYPE_CHECKING

import numpy as np

from binsift import wording
from binsift.plots.chart import COLOURS, GREY, Axis, Chart, Curve, Mark

if TYPE_CHECKING:
    from binsift.analyses.dendrogram.result import Dendrogram


def of_dendrogram(result: Dendrogram) -> Chart:
    linkage, count = result.linkage, len(result.labels)
    # Each branch's distance and place, and one of its items.
    nodes = [(0.0, float(item), item) for item in range(count)]
    links = []
    for upper, lower, distance, _ in linkage:
        (x1, y1, item), (x2, y2, _) = nodes[int(upper)], nodes[int(lower)]
        nodes.append((distance, (y1 + y2) / 2, item))
        links.append(([x1, distance, distance, x2, np.nan], [y1, y1, y2, y2, np.nan]))
    is_close = linkage[:, 2] < 0.85
    branches = result.branches(int((~is_close).sum()) + 1)["branch"].to_numpy()
    owners = np.where(is_close, branches[[item for *_, item in nodes[count:]]], -1)
    marks: list[Mark] = []
    for turn, owner in enumerate(np.unique(owners), -int(not is_close.all())):
        x, y = np.concatenate(
            [own for own, each in zip(links, owners, strict=True) if each == owner], 1
        )
        marks.append(Curve(x, y, "line", colour=GREY if owner < 0 else COLOURS[turn % 6]))
    subtitle = wording.sentence(
        "items that join early go together",
        wording.truncation_note(count, result.n_candidates, "levels and numbers", "weightiest"),
    )
    axis = Axis("1 \N{MINUS SIGN} correlation", limits=(-0.01, 1.04 * max(0.1, linkage[-1, 2])))
    return Chart(
        "What goes with what",
        subtitle,
        axis,
        Axis.down(result.labels),
        marks,
        (4.6, 0.2 * max(6, count)),
    )
