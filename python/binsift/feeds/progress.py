"""A progress bar that costs a short run nothing."""

from __future__ import annotations

import time
from typing import Any, Self

# By default, a run shows its progress once it has taken so many seconds.
PATIENCE = 2.0


class Progress:
    """Counts finished columns. `show` is True, False, or None for long runs on a terminal."""

    def __init__(self, total: int, show: bool | None) -> None:
        self._total, self._show, self._start = total, show, time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> Self:
        self.reach(0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def reach(self, done: int, before: int = 0) -> None:
        """So many columns are finished, on top of those `before`."""
        is_long = self._show is None and time.monotonic() - self._start > PATIENCE
        if self._bar is None and self._total and (self._show or is_long):
            from tqdm import tqdm

            # Its monitor would be a thread that outlives the call.
            bar = type("Bar", (tqdm,), {"monitor_interval": 0})
            self._bar = bar(total=self._total, unit="column", disable=False if self._show else None)
        if self._bar is not None:
            self._bar.update(max(0, before + done - self._bar.n))
