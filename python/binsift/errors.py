"""The errors that binsift raises. Each is also the fitting built-in."""

import difflib
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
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
    """A binner is used before it has been fitted. scikit-learn's error of this name catches it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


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
    """An optional library is not installed, or fails to import."""


def not_fitted(message: str) -> NotFittedError:
    """Return a `NotFittedError` that is scikit-learn's too, if that has been imported."""
    theirs = sys.modules.get("sklearn.exceptions")
    return (_joint_error(theirs.NotFittedError) if theirs else NotFittedError)(message)


@cache
def _joint_error(theirs: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {"__module__": __name__})


def nothing_left(problem: str, skipped: Mapping[str, str]) -> DataError:
    """The error for too few columns, with the first few reasons why others were `skipped`."""
    reasons = (f"; {name!r}: {reason}" for name, reason in islice(skipped.items(), 5))
    return DataError(problem + "".join(reasons))


def listing(names: Sequence[str], most: int = 12) -> str:
    """The first few `names` in quotes, and how many more there are."""
    shown = (repr(name if len(name) <= 60 else name[:59] + "…") for name in names[:most])
    return ", ".join(shown) + f" and {len(names) - most:,} more" * (len(names) > most)


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about a mistyped `name`: the nearest known one, if any is near."""
    lowered = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(name.lower(), lowered, n=1)
    return f"; did you mean {lowered[nearest[0]]!r}?" if nearest else ""
