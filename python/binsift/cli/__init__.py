"""The command line."""

import gc
import io
import os
import re
import sys
from collections.abc import Sequence

import polars as pl

from binsift.cli import commands
from binsift.cli.arguments import flags, parser
from binsift.errors import BinsiftError
from binsift.wording import cell

# What a flag does without.
_BRACKETS = r"^\[|\]$|^True$"


def run() -> int:
    """The program. Looking for cycles less often saves a report a tenth of its time."""
    gc.set_threshold(200_000, 50, 50)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    asked = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_data = getattr(asked, "format", "table") != "table"
        sys.stdout.reconfigure(encoding="utf-8" if is_data else None, errors="backslashreplace")
    try:
        getattr(commands, asked.command)(asked)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python would flush once more as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (BinsiftError, OSError, MemoryError, pl.exceptions.PolarsError) as error:
        print(f"binsift: error: {_one_line(error, flags(asked))}", file=sys.stderr)
        return 1
    return 0


def _one_line(error: BaseException, known: Sequence[str]) -> str:
    """With the keywords of Python spelled as flags."""
    text = str(error) or "out of memory"
    if isinstance(error, OSError) and error.strerror and error.filename:
        text = f"{os.fspath(error.filename)!r}: {error.strerror.lower()}"
    text = re.sub(
        r"read\(path, \w+=(.*?)\) or (--[\w-]+)",
        lambda own: f"{own[2]} {re.sub(_BRACKETS, '', own[1])}".replace("', '", "' '").strip(),
        text,
    )
    text = re.sub(
        rf"(?<![\w'\"])({'|'.join(known)})=(?=(\S?))",
        lambda own: f"--{own[1].replace('_', '-')}" + " " * (own[2] not in ",;:.)"),
        text,
    )
    return cell(re.sub(r"\s*\n\s*", " ", text.strip()))
