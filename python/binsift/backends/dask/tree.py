"""Merges the results of Dask tasks in a tree, on whichever scheduler is current.

Results travel as bytes: merging uses a scan up, and after a failure Dask may need it again.
"""

import pickle
from collections.abc import Sequence
from functools import reduce
from itertools import count
from typing import Any

from binsift.backends.feed import merged
from binsift.optional import is_instance
from binsift.progress import Bar

# Each merge takes so many results.
FAN_IN = 8


def packed(result: object) -> bytes:
    """What a leaf is to return."""
    return pickle.dumps(result)


def reduced(leaves: Sequence[Any], bar: Bar) -> Any:
    """The merged results of delayed `leaves`, which are counted on `bar` as they finish."""
    import dask

    level = leaves
    while len(level) > 1:
        groups = (level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN))
        level = [dask.delayed(_merge, pure=True)(*group) for group in groups]
    with bar:
        return pickle.loads(_computed(level[0], leaves, bar))


def _merge(*results: bytes) -> bytes:
    return packed(reduce(merged, map(pickle.loads, results)))


def _computed(root: Any, leaves: Sequence[Any], bar: Bar) -> bytes:
    import dask

    scheduler = dask.base.get_scheduler(collections=[root])
    client: Any = getattr(scheduler, "__self__", None)
    if not is_instance(client, "distributed", "Client"):
        keys, done = {leaf.key for leaf in leaves}, count(1)

        def finished(key: Any, *_: object) -> None:
            if key in keys:
                bar.reach(next(done))

        callbacks = [*dask.callbacks.Callback.active, (None, None, None, finished, None)]
        return bytes(root.compute(callbacks=callbacks, optimize_graph=False))
    from distributed import as_completed

    # Futures of the leaves themselves would keep every result in the cluster's memory.
    result, *marks = client.compute(
        [root, *(dask.delayed(len, pure=True)(each) for each in leaves)]
    )
    for number, mark in enumerate(as_completed(marks, loop=client.loop), 1):
        if mark.status == "error":
            break
        bar.reach(number)
    return bytes(result.result())
