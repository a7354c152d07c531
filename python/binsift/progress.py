"""Progress bars that cost a short run nothing."""

import sys
import time
from typing import Any, Self

# By default, a run shows its progress after this many seconds.
PATIENCE = 2.0


class Progress:
    """When one call shows its bars: always, never, or for None in a long run that is watched."""

    def __init__(self, show: bool | None) -> None:
        self._show, self._start = show, time.monotonic()

    @property
    def is_due(self) -> bool:
        """Whether bars are to be shown by now."""
        if self._show is not None:
            return self._show
        return time.monotonic() - self._start > PATIENCE and _is_watched(sys.stderr)


class Bar:
    """The bar of one stage of a call, which counts each `unit` up to `total`, if that is known."""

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
        """Record that `done` units are finished on top of those `before`, and show a due bar."""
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
    """Return whether `stream` is a terminal, or leads to a notebook's cell."""
    is_notebook = type(stream).__module__.partition(".")[0] in ("ipykernel", "marimo")
    return is_notebook or (hasattr(stream, "isatty") and stream.isatty())
