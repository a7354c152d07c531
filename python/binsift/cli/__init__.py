"""The command line."""

import gc
import io
import os
import re
import sys
from collections.abc import Sequence

import polars as pl

from binsift.cli import commands
from binsift.cli.arguments import build_parser, flag_keywords
from binsift.errors import BinsiftError
from binsift.wording import cell

# What a value has in Python and not after a flag: the brackets of a list, and True.
_PYTHON_ONLY = r"^\[|\]$|^True$"


def run() -> int:
    """Run the `binsift` program, and return its exit status."""
    # Looking for cycles less often saves a report a tenth of its time.
    gc.set_threshold(200_000, 50, 50)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    args = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_data = getattr(args, "format", "table") != "table"
        sys.stdout.reconfigure(encoding="utf-8" if is_data else None, errors="backslashreplace")
    try:
        getattr(commands, args.command)(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python would flush once more as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (BinsiftError, OSError, MemoryError, pl.exceptions.PolarsError) as error:
        print(f"binsift: error: {_message(error, flag_keywords(args))}", file=sys.stderr)
        return 1
    return 0


def _message(error: BaseException, keywords: Sequence[str]) -> str:
    """Return the message of `error` on one line, with the `keywords` in it spelled as flags."""
    text = str(error) or "out of memory"
    if isinstance(error, OSError) and error.strerror and error.filename:
        text = f"{os.fspath(error.filename)!r}: {error.strerror.lower()}"
    text = re.sub(
        r"read\(path, \w+=(.*?)\) or (--[\w-]+)",
        lambda m: f"{m[2]} {re.sub(_PYTHON_ONLY, '', m[1])}".replace("', '", "' '").strip(),
        text,
    )
    if keywords:
        text = re.sub(
            rf"(?<![\w'\"])({'|'.join(keywords)})=(?=(\S?))",
            lambda m: f"--{m[1].replace('_', '-')}" + ("" if m[2] in ",;:.)" else " "),
            text,
        )
    return cell(re.sub(r"\s*\n\s*", " ", text.strip()))
