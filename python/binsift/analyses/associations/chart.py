"""The heatmap of `Associations`."""

from typing import TYPE_CHECKING

import numpy as np

from binsift import wording
from binsift.input.forms import check_integer
from binsift.ndarrays import Floats
from binsift.plots import builders
from binsift.plots.chart import Axis, Chart

if TYPE_CHECKING:
    from binsift.analyses.associations.result import Associations


def of_associations(result: Associations, matrix: Floats, top: int) -> Chart:
    """Of many columns, those of the strongest pairs."""
    check_integer("top", top, 2)
    names, is_score = result.features, result.measure == "score"
    if len(names) > top:
        pairs = result.pairs.head(top * top)
        names = (
            builders.leading_names(pairs[:, 0].to_list(), pairs[:, 1].to_list(), top) or names[:top]
        )
    places = [result.features.index(name) for name in names]
    values = matrix[np.ix_(places, places)]
    np.fill_diagonal(values, np.nan)
    some = wording.truncation_note(len(names), len(result.features), "columns", "most associated")
    if is_score:
        titles = "What each column explains of each other", wording.sentence(some)
        down, across = Axis.down(names, "explanatory"), Axis.across(names, "target")
        return builders.heat_map(
            titles, down, across, values, Axis("explained", "percent", (0, 1)), "{:.0%}".format
        )
    measures = "Pearson's r for two numbers, Cramér's V for two columns of levels, else eta"
    titles, scale = (
        ("Associations", wording.sentence(measures, some)),
        Axis("association", limits=(-1, 1)),
    )

    def written(value: float) -> str:
        return f"{round(value, 2) + 0:.2f}".replace("0.", ".")

    return builders.heat_map(
        titles, Axis.down(names), Axis.across(names), values, scale, written, middle=0
    )
