"""Turns the errors of Polars and the system, met while reading, into binsift's own."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from binsift.errors import BinsiftError, DataError, NoSuchFileError
from binsift.io.text.errors import unreadable


@contextmanager
def reading(subject: str) -> Iterator[None]:
    """Turn what Polars, DuckDB or the system raises into binsift's errors about `subject`."""
    try:
        yield
    except BinsiftError:
        raise
    except FileNotFoundError as error:
        raise NoSuchFileError(f"cannot read {subject}: {error}") from None
    except (pl.exceptions.PolarsError, OSError, EOFError) as error:
        raise unreadable(subject, str(error)) from error
    except getattr(sys.modules.get("duckdb"), "Error", ()) as error:
        raise DataError(
            f"cannot run the DuckDB relation: {error}. If its source can be read only once, pass "
            "relation.pl()"
        ) from error
