"""Checks of the values of options, and parsers that bring each option to a single form."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from binsift import _core
from binsift.errors import OptionError, UnsupportedTypeError

MAX_FIXED_BINS = 100_000
# Each row is compared with each special code.
MAX_SPECIAL_CODES = 1000


@dataclass(frozen=True)
class Quantiles:
    """A request for bins of equal frequency, as `bins=` or `target_bins=`. `quantiles` gives it.

    Attributes:
        count: The number of bins, from 1 to 100,000.

    Example:
        >>> import binsift as bs
        >>> bs.quantiles(4).count
        4
    """

    count: int

    def __post_init__(self) -> None:
        check_integer("the number of quantiles", self.count, 1, MAX_FIXED_BINS)


def quantiles(count: int) -> Quantiles:
    """Ask for bins of equal frequency, as `bins=` or `target_bins=`.

    Args:
        count: The number of bins. Equal values stay together, so a column may get fewer.

    Returns:
        A `Quantiles`.

    Raises:
        OptionError: `count` is not a whole number from 1 to 100,000.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> summary = bs.target_summary(loans, "defaulted", "age", bins=bs.quantiles(4))
        >>> summary.table["count"].to_list()
        [519, 508, 504, 469]
    """
    return Quantiles(count)


class Group(NamedTuple):
    """Values that make one bin, and its name if it was given one."""

    name: str | None
    values: Sequence[Any]


class Groups(tuple[Group, ...]):
    """Bins that the user lists as groups of levels or of special codes."""


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Refuse a `value` that is none of `choices`."""
    if not (isinstance(value, Hashable) and value in set(choices)):
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_integer(name: str, value: object, least: int, most: int = 2**53) -> None:
    """Refuse a `value` that is not a whole number within the limits."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
        limits = f"of at least {least}" if most == 2**53 else f"from {least} to {most:,}"
        raise OptionError(f"{name} must be a whole number {limits}, not {value!r}")


def check_number(
    name: str,
    value: object,
    least: float = -math.inf,
    most: float = math.inf,
    *,
    above: bool = False,
) -> None:
    """Refuse a `value` that is not a finite number within the limits. `above` excludes `least`."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and least <= number <= most) or (above and number == least):
        low = f" {'above' if above else 'of at least'} {least:g}" if least > -math.inf else ""
        high = f" and at most {most:g}" if most < math.inf else ""
        raise OptionError(f"{name} must be a number{low}{high}, not {value!r}")


def check_size(name: str, size: object) -> None:
    """Refuse a `size` that is neither a number of rows nor a share of them."""
    if isinstance(size, Integral):
        check_integer(name, size, 1)
    elif not (isinstance(size, Real) and 0 < float(size) <= 1):
        raise OptionError(
            f"{name} must be a number of rows (an int) or a share of all rows "
            f"(a float above 0 and at most 1), not {size!r}"
        )


def check_width(function: str, names: Sized, most: int) -> None:
    """Refuse more columns than a `function` takes, before any is read."""
    if len(names) > most:
        raise OptionError(
            f"{function} takes at most {most:,} columns, not {len(names):,}; pick some "
            "with columns="
        )


def is_list(value: object) -> bool:
    """Return whether `value` holds several values, as a string does not."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def as_list(names: Any) -> list[Any]:
    """Return one value or several as a list, and None as an empty one."""
    return [] if names is None else list(names) if is_list(names) else [names]


def column_names(option: str, names: Any) -> list[str] | None:
    """Return one name or several as a list of strings without repeats, and None as None."""
    items = as_list(names)
    if any(isinstance(item, pl.Expr) for item in items):
        raise UnsupportedTypeError(f"{option} takes column names, not expressions")
    return None if names is None else list(dict.fromkeys(map(str, items)))


def plain_values(values: Iterable[Any]) -> list[Any]:
    """Return `values` with NumPy's numbers and strings turned into Python's."""
    scalars = (np.integer, np.floating, np.bool_, np.str_)
    span = np.timedelta64  # NumPy counts it as an integer.
    return [v.item() if isinstance(v, scalars) and not isinstance(v, span) else v for v in values]


def fixed_bins(name: str, value: Any, rules: Mapping[str, object]) -> object:
    """Parse an option that fixes bins, such as `bins=`.

    Return None, a number of bins, `Quantiles`, a list of cuts, `Groups`, or what `rules` has for
    the name of a rule.
    """
    if value is None or isinstance(value, Quantiles):
        return value
    if isinstance(value, str) and value in rules:
        return rules[value]
    if is_list(value):
        items = value if isinstance(value, Mapping) else list(value)
        has_groups = isinstance(items, Mapping) or any(map(is_list, items))
        return _parse_groups(name, items) if has_groups else plain_values(items)
    if not isinstance(value, Integral):
        named = "".join(f"{rule!r}, " for rule in rules)
        raise OptionError(
            f"{name} must be {named}a number of equal-width bins, a list of cuts or "
            f"binsift.quantiles(n), not {value!r}"
        )
    check_integer(name, value, 1, MAX_FIXED_BINS)
    return int(value)


def _parse_groups(option: str, spec: Any) -> Groups:
    """Parse a list of values or of lists of them, or a mapping of names to either."""
    items: Iterable[tuple[str | None, Any]]
    if isinstance(spec, Mapping):
        items = ((str(name), values) for name, values in spec.items())
    else:
        items = ((None, values) for values in (spec if is_list(spec) else [spec]))
    groups = Groups(Group(name, plain_values(v if is_list(v) else [v])) for name, v in items)
    if not all(group.values for group in groups):
        raise OptionError(f"{option}= has a group with nothing in it: {spec!r}")
    for value in (value for group in groups for value in group.values):
        if value is None or (isinstance(value, float) and math.isnan(value)):
            raise OptionError(
                f"{option}= lists {value!r}, but missing values have a bin of their own; to put "
                "them in another, pass missing='merge'"
            )
    return groups


def special_codes(special: object) -> Groups:
    """Parse `special=` into the codes of each special bin."""
    groups = _parse_groups("special", () if special is None else special)
    if sum(len(group.values) for group in groups) > MAX_SPECIAL_CODES:
        raise OptionError(f"special= takes at most {MAX_SPECIAL_CODES:,} codes")
    return groups


def ordinal_levels(ordinal: object) -> dict[str, list[Any]]:
    """Parse `ordinal=` into the levels of each column, in order."""
    if ordinal is None:
        return {}
    if not (isinstance(ordinal, Mapping) and all(map(is_list, ordinal.values()))):
        raise OptionError(f"ordinal must map each column to its levels in order, not {ordinal!r}")
    return {str(name): plain_values(order) for name, order in ordinal.items()}


def thread_count(n_jobs: object) -> int:
    """Return the number of threads that `n_jobs` asks for. -1 is every core, -2 all but one."""
    if n_jobs is None:
        n_jobs = -1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise OptionError(
            f"n_jobs must be a number of threads, or None or -1 for every core, not {n_jobs!r}"
        )
    jobs = int(n_jobs)
    return min(jobs, 1024) if jobs > 0 else max(1, _core.available_threads() + 1 + jobs)
