"""Guards against Polars queries in a forked child, which would wait for ever on lost threads.

A child inherits Polars' pools without their threads. The core starts its own threads in each call,
so analyses that run no Polars query work there all the same.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from binsift.errors import BinsiftError

# An expression that runs without the pools takes far less.
_TIMEOUT_SECONDS = 2
_POOL_THREAD = re.compile(rb"polars-\d|async-executor")
_parent_has_pools = _pools_are_lost = False


def require_engine(purpose: str) -> None:
    """Refuse `purpose`, which runs a Polars query, if that would hang in this process."""
    if _pools_are_lost:
        raise _refusal(purpose)


def evaluate[T](query: Callable[[], T], purpose: str) -> T:
    """Return the result of a user's `query`, or refuse it if it hangs in a forked child.

    Only some queries need the pools, and only a try tells which.
    """
    if not _pools_are_lost:
        return query()
    # Unlike an executor's, its thread does not keep the process from ending.
    from multiprocessing.pool import ThreadPool

    pool = ThreadPool(1)
    result = pool.apply_async(query)
    pool.close()
    result.wait(_TIMEOUT_SECONDS)
    if not result.ready():
        raise _refusal(purpose)
    return result.get()


def _refusal(purpose: str) -> BinsiftError:
    return BinsiftError(
        f"{purpose} needs Polars' threads, which this process lost when it was forked; start it "
        'with multiprocessing.get_context("spawn") instead'
    )


def _look_for_pools() -> None:
    global _parent_has_pools
    for thread in Path("/proc/self/task").glob("*/comm"):
        # The thread may have ended meanwhile.
        with suppress(OSError):
            _parent_has_pools |= bool(_POOL_THREAD.match(thread.read_bytes()))


def _note_loss() -> None:
    global _pools_are_lost
    _pools_are_lost = _parent_has_pools


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_look_for_pools, after_in_child=_note_loss)
