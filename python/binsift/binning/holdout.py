"""The pass over validation rows, which are counted in the cells of the fitted ones."""

from collections.abc import Sequence

import polars as pl

from binsift import _core
from binsift.backends.feed import Feed, Parts
from binsift.binning.request import Request
from binsift.fold.driver import Batch
from binsift.mapping import assign, unseen


def scan(
    feed: Feed, batches: Parts[Batch], requests: Sequence[Request], fold: _core.Fold
) -> _core.Scan:
    """The scan of `feed` for those `requests` that are pending in `fold`."""
    pending = zip((requests[index] for index in fold.pending()), fold.validating(), strict=True)
    mappings = {request.column.name: request.mapping(cells) for request, cells in pending}
    likes = [assign.template(feed.columns, name, mapping) for name, mapping in mappings.items()]

    def step(batch: Batch) -> tuple[_core.Scan, dict[str, assign.Unassigned]]:
        part, columns, unassigned = batch.part, [], {}
        for like in likes:
            source = assign.bind(part.column(like), mappings[like.name])
            numbers, unassigned[like.name] = unseen.inspect(source, part.threads)
            columns.append(_core.Column(pl.Series(numbers)))
        return fold.scan(columns, batch.rows, part.threads), unassigned

    found: tuple[_core.Scan, dict[str, assign.Unassigned]] = batches.reduce(step, list(mappings))
    assign.require_read(feed)
    for name, unassigned in found[1].items():
        if unseen.is_respelled(mappings[name], unassigned):
            way_out = "spell the validation rows alike, or exclude it"
            raise unseen.refusal(name, mappings[name], unassigned, way_out)
    return found[0]
