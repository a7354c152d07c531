"""The errors that binsift raises. Each is also the fitting built-in."""

import difflib
import importlib
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any


class BinsiftError(Exception):
    """The base of every binsift error."""


class DataError(BinsiftError, ValueError):
    """The values in the table rule out the analysis."""


class NothingToExplainError(DataError):
    """No row takes part, or the target does not vary. An expression gives null instead."""


class OptionError(BinsiftError, ValueError):
    """An option has a value that is not allowed, or that contradicts another."""


class ConstraintError(OptionError):
    """The constraints on a column's bins cannot all hold."""


class NotFittedError(BinsiftError, ValueError, AttributeError):
    """A binner is used before it has been fitted."""


class SavedFileError(BinsiftError, ValueError):
    """Saved bins are damaged, or come from a newer version."""


class UnsupportedTypeError(BinsiftError, TypeError):
    """A table, column or argument is of a type that binsift does not take."""


class NoSuchFileError(BinsiftError, FileNotFoundError):
    """A path or a glob matches no file."""


class ColumnNotFoundError(BinsiftError, KeyError):
    """There is no column of that name."""

    def __str__(self) -> str:
        # KeyError would show its message in quotes.
        return str(self.args[0])


class MissingExtraError(BinsiftError, ImportError):
    """An optional dependency is not installed."""


def nothing_left(problem: str, skipped: Mapping[str, str]) -> DataError:
    """The error for too few columns, with the first few reasons why others were `skipped`."""
    reasons = (f"; {name!r}: {reason}" for name, reason in islice(skipped.items(), 5))
    return DataError(problem + "".join(reasons))


def needs(module: str, extra: str, purpose: str) -> Any:
    """Import a `module` that an `extra` installs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingExtraError(
            f'{purpose} needs {module}: pip install "binsift[{extra}]"'
        ) from None


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about a mistyped `name`: the nearest known one, if any is near."""
    lowered = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(name.lower(), lowered, n=1)
    return f"; did you mean {lowered[nearest[0]]!r}?" if nearest else ""
