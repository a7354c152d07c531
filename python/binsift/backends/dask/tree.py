"""Merges the results of Dask tasks in a tree, on whichever scheduler is current.

Results travel as bytes: merging uses a result up, and after a failure Dask may need it again.
"""

import pickle
from collections.abc import Sequence
from functools import reduce
from itertools import batched, count
from typing import Any

from binsift.backends.feed import merge_results
from binsift.optional import is_instance
from binsift.progress import Bar

# The number of results that one task merges.
FAN_IN = 8


def merge_leaves(leaves: Sequence[Any], bar: Bar) -> Any:
    """Run delayed `leaves`, which return pickles, and return their merged results.

    `bar` counts the leaves as they finish.
    """
    import dask

    level = leaves
    while len(level) > 1:
        groups = batched(level, FAN_IN, strict=False)
        level = [dask.delayed(_merge, pure=True)(*group) for group in groups]
    with bar:
        return pickle.loads(_compute(level[0], leaves, bar))


def _merge(*results: bytes) -> bytes:
    return pickle.dumps(reduce(merge_results, map(pickle.loads, results)))


def _compute(root: Any, leaves: Sequence[Any], bar: Bar) -> bytes:
    """Compute `root` on a cluster or a local scheduler, and count finished `leaves` on `bar`."""
    import dask

    scheduler = dask.base.get_scheduler(collections=[root])
    client: Any = getattr(scheduler, "__self__", None)
    if not is_instance(client, "distributed", "Client"):
        keys, done = {leaf.key for leaf in leaves}, count(1)

        def finished(key: Any, *_: object) -> None:
            if key in keys:
                bar.reach(next(done))

        # The fourth of Dask's five callbacks runs after each task.
        callbacks = [*dask.callbacks.Callback.active, (None, None, None, finished, None)]
        return bytes(root.compute(callbacks=callbacks, optimize_graph=False))
    from distributed import as_completed

    # Futures of the leaves themselves would keep every result in the cluster's memory.
    sizes = [dask.delayed(len, pure=True)(leaf) for leaf in leaves]
    result, *signals = client.compute([root, *sizes])
    for number, signal in enumerate(as_completed(signals, loop=client.loop), 1):
        if signal.status == "error":
            break
        bar.reach(number)
    return bytes(result.result())
