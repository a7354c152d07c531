"""Files that are replaced whole or not at all."""

import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from binsift.errors import UnsupportedTypeError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary file to write to, which then replaces the file at `path`.

    A device or a pipe is written to directly.
    """
    if not isinstance(path, str | os.PathLike):
        raise UnsupportedTypeError(f"path must be a string or a Path, not {type(path).__name__}")
    path = os.path.expanduser(path)
    target = Path(path).resolve()
    if Path(path).is_char_device() or Path(path).is_fifo():
        yield Path(path)
        return
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with _removed_on_signals(draft), draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _removed_on_signals(draft: Path) -> Iterator[None]:
    """Remove the `draft` first if a signal would end the process without any clean-up."""

    def remove_and_die(number: int, _: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    signals = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    fatal = [n for n in signals if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, remove_and_die)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replace the file at `path` with `text` in UTF-8."""
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
