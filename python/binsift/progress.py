"""Progress bars that cost a short run nothing."""

import sys
import time
from typing import Any, Self

# By default, a run shows its progress once it has taken so many seconds.
PATIENCE = 2.0


class Progress:
    """The bars of one call. `show` is True, False, or None for long runs that someone watches."""

    def __init__(self, show: bool | None) -> None:
        self._show, self._start = show, time.monotonic()

    @property
    def is_due(self) -> bool:
        if self._show is not None:
            return self._show
        return time.monotonic() - self._start > PATIENCE and _is_watched(sys.stderr)


class Bar:
    """One stage of a call: so many of a `unit`, if that is known."""

    def __init__(self, progress: Progress, total: int | None, unit: str, title: str = "") -> None:
        self._progress, self._total, self._unit, self._title = progress, total, unit, title
        self._bar: Any = None

    def __enter__(self) -> Self:
        self.reach(0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def reach(self, done: int, before: int = 0) -> None:
        """So many are finished, on top of those `before`."""
        if self._bar is None and self._total != 0 and self._progress.is_due:
            from tqdm import tqdm

            # Its monitor would be a thread that outlives the call.
            self._bar = type("Bar", (tqdm,), {"monitor_interval": 0})(
                desc=self._title,
                total=self._total,
                initial=before + done,
                unit=self._unit,
                unit_scale=self._unit == "row",
            )
        if self._bar is not None:
            self._bar.update(max(0, before + done - self._bar.n))


def _is_watched(stream: Any) -> bool:
    """Whether `stream` is a terminal, or leads to a notebook's cell."""
    is_notebook = type(stream).__module__.partition(".")[0] in ("ipykernel", "marimo")
    return is_notebook or (hasattr(stream, "isatty") and stream.isatty())
