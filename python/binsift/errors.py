"""The errors that binsift raises, each also a fitting built-in, and parts of their messages."""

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
    sklearn = sys.modules.get("sklearn.exceptions")
    return (_subclass_of(sklearn.NotFittedError) if sklearn else NotFittedError)(message)


@cache
def _subclass_of(sklearn_error: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, sklearn_error), {"__module__": __name__})


def nothing_left(problem: str, skipped: Mapping[str, str]) -> DataError:
    """Return the error for too few columns, with the first reasons why others were `skipped`."""
    reasons = (f"; {name!r}: {reason}" for name, reason in islice(skipped.items(), 5))
    return DataError(problem + "".join(reasons))


def listing(names: Sequence[str]) -> str:
    """Return the first few `names` in quotes, and how many more there are."""
    shown = [repr(name if len(name) <= 60 else name[:59] + "…") for name in names[:12]]
    n_left_out = len(names) - len(shown)
    return ", ".join(shown) + (f" and {n_left_out:,} more" if n_left_out else "")


def suggest(name: str, choices: Iterable[str]) -> str:
    """Return "; did you mean ...?" with the choice nearest to a mistyped `name`, or else ""."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def read_option(name: str, *values: object) -> str:
    """Return how to set an option of `read` to one of `values`, in Python and as a flag."""
    return f"read(path, {name}={' or '.join(map(repr, values))}) or --{name.replace('_', '-')}"
