"""The pass over validation rows, which are counted in the cells of the fitted ones."""

from collections.abc import Sequence

import polars as pl

from binsift import _core
from binsift.backends.feed import Feed, Parts
from binsift.binning.request import Request
from binsift.fold.driver import Batch
from binsift.mapping import assign, unseen


def scan(
    feed: Feed, batches: Parts[Batch], requests: Sequence[Request], state: _core.Fold
) -> _core.Scan:
    """The scan of `feed` for those `requests` that are pending in `state`."""
    pending = zip((requests[index] for index in state.pending()), state.validating(), strict=True)
    mappings = {request.column.name: request.mapping(cells) for request, cells in pending}
    likes = [assign.column(feed.columns, name, mapping) for name, mapping in mappings.items()]

    def step(batch: Batch) -> tuple[_core.Scan, dict[str, assign.Strays]]:
        part, columns, strays = batch.part, [], {}
        for like in likes:
            source = assign.reader(part.column(like), mappings[like.name])
            numbers, strays[like.name] = unseen.inspect(source, part.threads)
            columns.append(_core.Column(pl.Series(numbers)))
        return state.scan(columns, batch.rows, part.threads), strays

    found: tuple[_core.Scan, dict[str, assign.Strays]] = batches.reduce(step, list(mappings))
    assign.require_read(feed)
    for name, strays in found[1].items():
        if unseen.is_respelled(mappings[name], strays):
            way_out = "spell the validation rows alike, or exclude it"
            raise unseen.refusal(name, mappings[name], strays, way_out)
    return found[0]
