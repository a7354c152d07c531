"""The errors that binsift raises, each also a fitting built-in, and parts of their messages."""

import difflib
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any


class BinsiftError(Exception):
    """The base of every binsift error. Each subclass is also a fitting built-in error.

    Example:
        >>> import binsift as bs
        >>> try:
        ...     bs.quantiles(0)
        ... except bs.BinsiftError as error:
        ...     print(type(error).__name__)
        OptionError
    """


class DataError(BinsiftError, ValueError):
    """A ValueError for values that rule out the analysis.

    Examples are a table without rows, a constant target, a negative weight, and a file or query
    that fails or changes between passes.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> table = pl.DataFrame({"x": [1, 2] * 10, "y": [0, 1] * 10})
        >>> try:
        ...     bs.screen(table, "y", weights=-pl.col("x"))
        ... except bs.DataError as error:
        ...     print(error)
        weights column 'x' has negative values, such as -2.0; all must be 0 or more
    """


class NothingToExplainError(DataError):
    """No row takes part, or the target does not vary. An expression gives null instead."""


class OptionError(BinsiftError, ValueError):
    """A ValueError for an option whose value is not allowed, or contradicts another.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> table = pl.DataFrame({"x": [1, 2] * 10, "y": [0, 1] * 10})
        >>> try:
        ...     bs.screen(table, "y", max_bins=0)
        ... except bs.OptionError as error:
        ...     print(error)
        max_bins must be a whole number of at least 1, not 0
    """


class ConstraintError(OptionError):
    """An OptionError for constraints on a column's bins that cannot all hold.

    It is also raised if the exact search under them would take over 512 MB.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> table = pl.DataFrame({"x": [1, 2] * 10, "y": [0, 1] * 10})
        >>> try:
        ...     bs.target_summary(table, "y", "x", min_bins=3)
        ... except bs.ConstraintError as error:
        ...     print(error)
        no bins of column 'x' can meet min_bins=3: it has too few distinct values or candidate cuts
    """


class NotFittedError(BinsiftError, ValueError, AttributeError):
    """A ValueError and AttributeError for a binner that is used before it has been fitted.

    scikit-learn's error of this name catches it too.

    Example:
        >>> import binsift as bs
        >>> try:
        ...     bs.Binner().summary()
        ... except bs.NotFittedError as error:
        ...     print(error)
        this Binner is not fitted yet; call fit first
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


class SavedFileError(BinsiftError, ValueError):
    """A ValueError for saved bins that are damaged, or come from a newer version.

    Example:
        >>> import binsift as bs
        >>> try:
        ...     bs.Binner.from_json("{}")
        ... except bs.SavedFileError as error:
        ...     print(error)
        this JSON does not hold bins that binsift saved
    """


class UnsupportedTypeError(BinsiftError, TypeError):
    """A TypeError for a table, column or argument of a type that binsift does not take.

    It is also raised for an unknown keyword.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> table = pl.DataFrame({"x": [1, 2] * 10, "y": [0, 1] * 10})
        >>> try:
        ...     bs.screen(table, "y", maxbins=3)
        ... except bs.UnsupportedTypeError as error:
        ...     print(error)
        there is no option 'maxbins'; did you mean 'max_bins'?
    """


class NoSuchFileError(BinsiftError, FileNotFoundError):
    """A FileNotFoundError for a path or a glob that matches no file.

    Example:
        >>> import binsift as bs
        >>> try:
        ...     bs.read("no-such-file.csv")
        ... except bs.NoSuchFileError as error:
        ...     print(error)
        no file matches the path 'no-such-file.csv'
    """


class ColumnNotFoundError(BinsiftError, KeyError):
    """A KeyError for a name that is not a column of the table, or not in a result.

    Example:
        >>> import binsift as bs
        >>> import polars as pl
        >>> table = pl.DataFrame({"x": [1, 2] * 10, "y": [0, 1] * 10})
        >>> try:
        ...     bs.screen(table, "Y")
        ... except bs.ColumnNotFoundError as error:
        ...     print(error)
        there is no column 'Y' (given as target) among 'x', 'y'; did you mean 'y'?
    """

    def __str__(self) -> str:
        # KeyError would show its message in quotes.
        return str(self.args[0])


class MissingExtraError(BinsiftError, ImportError):
    """An ImportError for an optional library that is not installed, or fails to import.

    Its message says which extra of binsift installs the library.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> try:
        ...     ax = bs.screen(loans, "defaulted", "age").plot()
        ... except bs.MissingExtraError as error:
        ...     print(error)  # Only without matplotlib.
    """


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


def abridged(shown: Sequence[str], total: int) -> str:
    """Return the first texts of a `total` as a list, such as "a, b and 7 more"."""
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")


def listing(names: Sequence[str]) -> str:
    """Return the first few `names` in quotes, and how many more there are."""
    return abridged([repr(n if len(n) <= 60 else n[:59] + "…") for n in names[:12]], len(names))


def suggest(name: str, choices: Iterable[str]) -> str:
    """Return "; did you mean ...?" with the choice nearest to a mistyped `name`, or else ""."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def read_option(name: str, *values: object) -> str:
    """Return how to set an option of `read` to one of `values`, in Python and as a flag."""
    return f"read(path, {name}={' or '.join(map(repr, values))}) or --{name.replace('_', '-')}"
