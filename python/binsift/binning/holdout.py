"""The pass over validation rows, which are counted in the cells of the fitted ones."""

from collections.abc import Sequence
from typing import cast

import polars as pl

from binsift import _core
from binsift.backends.feed import Feed, Parts
from binsift.binning.request import Request
from binsift.fold.driver import Batch
from binsift.mapping import assign, unseen


def scan(
    feed: Feed, batches: Parts[Batch], requests: Sequence[Request], fold: _core.Fold
) -> _core.Scan:
    """Return the scan of the validation rows for the `requests` that are pending in `fold`."""
    pending = zip((requests[index] for index in fold.pending()), fold.validating(), strict=True)
    mappings = {request.column.name: request.mapping(cells) for request, cells in pending}
    templates = [assign.template(feed.columns, name, mappings[name]) for name in mappings]

    def step(batch: Batch) -> tuple[_core.Scan, dict[str, assign.Unassigned]]:
        part, columns, unassigned = batch.part, [], {}
        for template in templates:
            bound = assign.bind(part.column(template), mappings[template.name])
            numbers, unassigned[template.name] = unseen.inspect(bound, part.threads)
            columns.append(_core.Column(pl.Series(numbers)))
        return fold.scan(columns, batch.rows, part.threads), unassigned

    merged, unassigned = batches.reduce(step, list(mappings))
    assign.require_read(feed)
    for name, counts in unassigned.items():
        if unseen.is_respelled(mappings[name], counts):
            advice = "spell the validation rows alike, or exclude it"
            raise unseen.refusal(name, mappings[name], counts, advice)
    return cast("_core.Scan", merged)
