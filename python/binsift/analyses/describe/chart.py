"""The panels of a `Description`: each column's distribution."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from binsift import wording
from binsift.input import labels
from binsift.plots.builders import axis_of
from binsift.plots.chart import INK, ORANGE, Axis, Bars, Chart, Mark, Panels, Texts

if TYPE_CHECKING:
    from binsift.analyses.describe.result import ColumnDescription


_PANEL_INCHES = (1.75, 1.0)


def of_description(columns: Sequence[ColumnDescription], n_rows: int, n_columns: int) -> Panels:
    """Return a panel for each of `columns`, which are the first of `n_columns`."""
    subtitle = wording.sentence(
        wording.counted(n_rows, "row"),
        "the orange strip is the missing share",
        wording.truncation_note(len(columns), n_columns, "columns"),
    )
    charts = [_distribution(column, n_rows) for column in columns]
    return Panels("Each column's distribution", subtitle, charts, 5 if len(charts) > 16 else 4)


def _distribution(column: ColumnDescription, n_rows: int) -> Chart:
    """Return a histogram of a number or a time, or else bars for the commonest levels."""
    missing, title = 1 - column.rows / n_rows, wording.shorten(column.name, 20)
    subtitle = f"{wording.percent(missing)} missing" if missing else f"{column.distinct:,} distinct"
    marks: list[Mark]
    if column.histogram:
        axis_range, edges, counts = column.histogram
        shown, x = axis_range.to_axis_units(edges), axis_of(axis_range, "", edges)
        centres, heights = (shown[1:] + shown[:-1]) / 2, counts / (counts.max() or 1)
        marks = [Bars(centres, heights, width=0.88 * np.diff(shown))]
        marks.append(Bars([1.1], [missing * np.ptp(shown)], shown[0], 0.07, True, colour=ORANGE))
        return Chart(title, subtitle, x, Axis(style="none", limits=(0, 1.15)), marks, _PANEL_INCHES)
    values = labels.texts([value for value, _ in column.commonest], column.dtype)
    names, at = [wording.shorten(name, 18) for name in values], np.arange(len(values))
    shares = np.array([count / n_rows for _, count in column.commonest])
    texts = [f"{name}  {wording.percent(share)}" for name, share in zip(names, shares, strict=True)]
    marks = [Bars(at, shares, horizontal=True, opacity=0.3), Texts(at * 0, at, texts, colour=INK)]
    marks.append(Bars([-0.85], [missing], width=0.4, horizontal=True, colour=ORANGE))
    x, y = Axis(style="none", limits=(0, 1)), Axis(style="none", limits=(5.5, -1.1))
    return Chart(title, subtitle, x, y, marks, _PANEL_INCHES)
