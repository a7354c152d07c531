"""What the user says about how a file was saved, and the errors that ask for more."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

import polars as pl

from binsift.errors import BinsiftError, DataError, NoSuchFileError, OptionError
from binsift.input import forms
from binsift.input.options import check_names


class FileKeywords(TypedDict, total=False):
    """The keywords of `read`; docs/files.md explains each."""

    separator: str | None
    encoding: str | None
    null_values: str | Sequence[str] | None
    decimal: Literal[".", ","] | None
    date_format: str | None
    text: str | Sequence[str] | None
    names: Sequence[str] | None
    skip_rows: int | None
    skip_footer: int | None
    loose_quotes: bool | None
    sheet: str | None
    storage_options: dict[str, Any] | None


@dataclass(frozen=True)
class Dialect:
    """None leaves a matter to what the file shows."""

    separator: str | None = None
    encoding: str | None = None
    null_values: Sequence[str] | None = None
    decimal: str | None = None
    date_format: str | None = None
    text: Sequence[str] | None = None
    names: Sequence[str] | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    loose_quotes: bool | None = None
    sheet: str | None = None
    storage_options: dict[str, Any] | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, keywords: Mapping[str, Any]) -> Dialect:
        check_names(keywords, FileKeywords.__annotations__, " for read")
        given = {name: value for name, value in keywords.items() if value is not None}
        for name in given.keys() & {"null_values", "text", "names"}:
            given[name] = tuple(map(str, forms.listed(given[name])))
        for name in given.keys() & {"skip_rows", "skip_footer"}:
            forms.check_integer(name, given[name], 0)
        for name in given.keys() & {"separator", "encoding", "date_format", "sheet"}:
            if not isinstance(given[name], str):
                raise OptionError(f"{name} must be a string, not {given[name]!r}")
        if not isinstance(given.get("storage_options", {}), dict):
            raise OptionError("storage_options must be a dictionary, as Polars takes it")
        forms.check_choice("decimal", given.get("decimal"), (None, ".", ","))
        if not re.search("%[dejFDsc+x]", form := given.get("date_format", "%d")):
            raise OptionError(f"date_format must have a day, as '%d/%m/%Y' has, not {form!r}")
        separator = given.get("separator", ",")
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise OptionError(f"separator must be one ASCII character, not {separator!r}")
        return cls(**given)


def option(name: str, *values: object) -> str:
    """How to give an option, with any one of `values`, in Python and on the command line."""
    flag = f"--{name.replace('_', '-')}"
    return f"read(path, {name}={' or '.join(map(repr, values))}) or {flag}"


def not_utf8(what: str) -> DataError:
    return DataError(
        f"{what} is not UTF-8 text; name its encoding with "
        + option("encoding", "cp1252", "utf-16", "cp932")
    )


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turns what a reader raises into binsift's errors."""
    try:
        yield
    except BinsiftError:
        raise
    except FileNotFoundError as error:
        raise NoSuchFileError(f"cannot read {what}: {error}") from None
    except (pl.exceptions.PolarsError, OSError, EOFError) as error:
        cause = str(error)
        if "invalid utf" in cause.lower():
            raise not_utf8(what) from error
        if "more fields" in cause:
            cause = (
                "a row has more cells than the header. Quote the values that hold the separator, "
                f"or say how the file was saved with {option('separator', ';')} or "
                + option("skip_rows", 1)
            )
        elif (
            "CSV malformed" in cause or "not properly escaped" in cause or "as dtype `str`" in cause
        ):
            cause = f"a quote stands inside a value; allow that with {option('loose_quotes', True)}"
        raise DataError(f"cannot read {what}: {cause}") from error
    except getattr(sys.modules.get("duckdb"), "Error", ()) as error:
        raise DataError(
            f"cannot run the DuckDB relation: {error}. If its source can be read only once, pass "
            "relation.pl()"
        ) from error
