"""The heatmap of the profile of `Segments`."""

from itertools import batched
from typing import TYPE_CHECKING

import polars as pl

from binsift import wording
from binsift.forks import require_engine
from binsift.input.forms import check_integer
from binsift.plots.chart import Axis, Chart, HeatMap

if TYPE_CHECKING:
    from binsift.analyses.segments.result import Segments


_MAX_SEGMENTS = 10


def of_segments(result: Segments, top: int) -> Chart:
    """Return a heatmap of the modes of the largest segments, in the first `top` columns."""
    check_integer("top", top, 1)
    require_engine("a view")
    k = min(result.k, _MAX_SEGMENTS)
    table = result.frequencies.filter(pl.col("segment") < k).head(top * k)
    names, shares = table["feature"][::k].to_list(), table["share"].to_numpy().reshape(-1, k)
    modes = table.select("mode", "share").rows()
    texts = [f"{wording.shorten(mode, 22)}\n{wording.percent(share)}" for mode, share in modes]
    width = 0.2 + max(wording.width(line) for text in texts for line in text.splitlines()) / 15
    scale = Axis("share of the segment with that value", "percent", (0.15, 1))
    heat = HeatMap(shares, (0.15, 1.9), False, scale, list(batched(texts, k, strict=True)))
    heads = [f"{n} ({wording.percent(share)})" for n, share in enumerate(result.sizes["share"][:k])]
    subtitle = wording.sentence(
        "each segment's commonest values",
        f"rows where {wording.shorten(result.where, 60)}" if result.where else "",
        wording.truncation_note(len(names), len(result.bins), "columns"),
        wording.truncation_note(k, result.k, "segments", "largest"),
    )
    x = Axis.across(heads, "segment (its share of the rows)")
    size = max(2.5, k * max(width, 0.8)), 0.37 * max(4, len(names))
    return Chart("Segments", subtitle, x, Axis.down(names), [heat], size)
