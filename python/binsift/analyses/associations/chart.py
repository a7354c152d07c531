"""The heatmap of `Associations`."""

from typing import TYPE_CHECKING

import numpy as np

from binsift import wording
from binsift.input.forms import check_integer
from binsift.ndarrays import Floats
from binsift.plots.builders import heat_map, leading_names
from binsift.plots.chart import Axis, Chart

if TYPE_CHECKING:
    from binsift.analyses.associations.result import Associations


def of_associations(result: Associations, matrix: Floats, top: int) -> Chart:
    """Return the heatmap of `matrix`, for up to `top` columns: those of the strongest pairs."""
    check_integer("top", top, 2)
    names = features = result.features
    if len(features) > top:
        pairs = result.pairs.head(top * top)
        names = leading_names(pairs[:, 0].to_list(), pairs[:, 1].to_list(), top) or features[:top]
    positions = [features.index(name) for name in names]
    values = matrix[np.ix_(positions, positions)]
    np.fill_diagonal(values, np.nan)
    note = wording.truncation_note(len(names), len(features), "columns", "most associated")
    if result.measure == "score":
        titles = "What each column explains of each other", wording.sentence(note)
        down, across = Axis.down(names, "explanatory"), Axis.across(names, "target")
        scale = Axis("explained", "percent", (0, 1))
        return heat_map(titles, down, across, values, scale, "{:.0%}".format)
    measures = "Pearson's r for two numbers, Cramér's V for two columns of levels, else eta"
    titles = "Associations", wording.sentence(measures, note)
    scale = Axis("association", limits=(-1, 1))
    return heat_map(titles, Axis.down(names), Axis.across(names), values, scale, _text, middle=0)


def _text(value: float) -> str:
    """Return a cell's `value` without its leading zero. Adding 0 takes the sign off -0."""
    return f"{round(value, 2) + 0:.2f}".replace("0.", ".")
