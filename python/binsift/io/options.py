"""The options of `read`, and the errors that reading a table raises."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from binsift.errors import OptionError
from binsift.input import forms
from binsift.input.options import check_names

# Credentials and settings for a URL, as Polars takes them.
type StorageOptions = dict[str, Any] | None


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
class ReadOptions:
    """The checked options of `read`. Where one is None, the file itself must show the answer."""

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
    storage_options: StorageOptions = field(default=None, repr=False)

    @classmethod
    def parse(cls, keywords: Mapping[str, Any]) -> ReadOptions:
        """Check the `keywords` of `read`, and return them as options."""
        check_names(keywords, FileKeywords.__annotations__, " for read")
        options = {name: value for name, value in keywords.items() if value is not None}
        for name in options.keys() & {"null_values", "text", "names"}:
            options[name] = tuple(map(str, forms.as_list(options[name])))
        for name in options.keys() & {"skip_rows", "skip_footer"}:
            forms.check_integer(name, options[name], 0)
        for name in options.keys() & {"separator", "encoding", "date_format", "sheet"}:
            if not isinstance(options[name], str):
                raise OptionError(f"{name} must be a string, not {options[name]!r}")
        if not isinstance(options.get("storage_options", {}), dict):
            raise OptionError("storage_options must be a dictionary, as Polars takes it")
        forms.check_choice("decimal", options.get("decimal"), (None, ".", ","))
        if not re.search("%[dejFDsc+x]", pattern := options.get("date_format", "%d")):
            raise OptionError(f"date_format must have a day, as '%d/%m/%Y' has, not {pattern!r}")
        separator = options.get("separator", ",")
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise OptionError(f"separator must be one ASCII character, not {separator!r}")
        return cls(**options)
