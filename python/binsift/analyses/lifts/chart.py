"""The bars of `Lifts`."""

from dataclasses import replace

import polars as pl

from binsift import wording
from binsift.plots import builders
from binsift.plots.chart import INK, Axis, Chart, ReferenceLines


def of_lifts(pairs: pl.DataFrame, n_tests: int, top: int) -> Chart:
    """Return the chart of the first `top` rows of a table of lifts."""
    table, title = pairs.head(top), "Values that occur together"
    if table.is_empty():
        return builders.empty_chart(title, f"None of {n_tests:,} pairs of levels is beyond chance")
    names = [
        f"{_condition(feature_a, level_a)}  &  {_condition(feature_b, level_b)}"
        for feature_a, level_a, feature_b, level_b, *_ in table.rows()
    ]
    texts = [
        f"{lift:,.1f}\N{MULTIPLICATION SIGN} ({count:,} rows)"
        for count, lift in table["count", "lift"].rows()
    ]
    note = wording.truncation_note(table.height, pairs.height, "pairs", "leading")
    titles, lifts = (title, wording.sentence(note)), table["lift"].to_numpy()
    axis = Axis("lift: rows with both, over what chance would give")
    chance = ReferenceLines([1], True, colour=INK)
    chart = builders.ranking_chart(titles, names, lifts, axis, texts, extra_marks=[chance])
    return replace(chart, y=replace(chart.y, max_name_width=100))


def _condition(feature: str, level: str) -> str:
    return f"{wording.shorten(feature, 20)} = {wording.shorten(level, 20)}"
