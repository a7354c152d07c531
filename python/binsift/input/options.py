"""The options of the score, as one frozen, validated value."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
import polars as pl

from binsift import _core
from binsift.errors import OptionError, UnsupportedTypeError, suggest

# The dynamic program takes time in the square of the candidates.
MAX_CANDIDATES = 4096
MAX_FIXED_BINS = 100_000


@dataclass(frozen=True)
class Quantiles:
    """So many bins of equal frequency. See `quantiles`."""

    count: int

    def __post_init__(self) -> None:
        check_integer("the number of quantiles", self.count, 1, MAX_FIXED_BINS)


def quantiles(count: int) -> Quantiles:
    """Ask for `count` bins of equal frequency, as `bins=` or `target_bins=`."""
    return Quantiles(count)


Criterion: TypeAlias = Literal["aic", "bic", "aicc"]
Task: TypeAlias = Literal["classification", "regression"]
FixedBins: TypeAlias = int | Quantiles | Iterable[Any]
TargetBins: TypeAlias = FixedBins | Literal["quantile", "equal_width", "fd"]
# A column's name, an expression, or one value a row, matched by position.
Source: TypeAlias = Hashable | pl.Expr | pl.Series | Iterable[Any]


class Keywords(TypedDict, total=False):
    """The keywords that `screen` and `target_summary` share; docs/api.md explains each."""

    bins: FixedBins | None
    target_bins: TargetBins | None
    task: Task | None
    event: object
    criterion: Criterion | None
    search_cost: bool
    max_bins: int | None
    min_bin_size: int | float
    max_candidates: int
    group_levels: bool
    nominal: Hashable | Iterable[Hashable] | None
    ordinal: Mapping[Any, Iterable[Any]] | None
    weights: Source | None
    frequency: Source | None
    n_jobs: int | None


@dataclass(frozen=True, eq=False)
class Options:
    """`Keywords` with their defaults. Build it with `Options.parse`."""

    bins: int | Quantiles | Sequence[Any] | None = None
    target_bins: int | Quantiles | Sequence[Any] | Literal["fd"] | None = None
    task: Task | None = None
    event: object = None
    criterion: Criterion | None = None
    search_cost: bool = True
    max_bins: int | None = 20
    min_bin_size: int | float = 5
    max_candidates: int = 256
    group_levels: bool = False
    nominal: Sequence[str] = ()
    ordinal: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    weights: Source | None = None
    frequency: Source | None = None
    n_jobs: int = 1

    @classmethod
    def parse(cls, keywords: Keywords) -> Options:
        """Check the user's keywords, and bring each to one form."""
        known = [each.name for each in fields(cls)]
        for name in keywords:
            if name not in known:
                raise UnsupportedTypeError(f"there is no option {name!r}{suggest(name, known)}")
        values: dict[str, Any] = dict(keywords)
        values.update(
            bins=_fixed_bins("bins", keywords.get("bins"), {}),
            target_bins=_fixed_bins("target_bins", keywords.get("target_bins"), _TARGET_RULES),
            nominal=column_names("nominal", keywords.get("nominal")) or (),
            ordinal=_orders(keywords.get("ordinal")),
            n_jobs=_threads(keywords.get("n_jobs")),
        )
        return cls(**values)

    def __post_init__(self) -> None:
        check_choice("task", self.task, (None, "classification", "regression"))
        check_choice("criterion", self.criterion, (None, "aic", "bic", "aicc"))
        check_choice("search_cost", self.search_cost, (True, False))
        check_choice("group_levels", self.group_levels, (True, False))
        check_integer("max_candidates", self.max_candidates, 2, MAX_CANDIDATES)
        if self.max_bins is not None:
            check_integer("max_bins", self.max_bins, 1)
        size: object = self.min_bin_size
        if isinstance(size, Integral):
            check_integer("min_bin_size", size, 1)
        elif not (isinstance(size, Real) and 0 < float(size) <= 1):
            raise OptionError(
                "min_bin_size must be a number of rows (an int) or a share of all rows "
                f"(a float above 0 and at most 1), not {size!r}"
            )
        if self.target_bins is not None and self.task == "regression":
            raise OptionError("target_bins turns the target into classes; drop task='regression'")
        for name in self.nominal:
            if name in self.ordinal:
                raise OptionError(f"column {name!r} is in both nominal= and ordinal=; drop one")


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Refuse a `value` that is none of `choices`."""
    if not (isinstance(value, Hashable) and value in set(choices)):
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def column_names(option: str, names: object) -> list[str] | None:
    """One name or several as a list of strings, without repeats."""
    if names is None:
        return None
    each = list(names) if _is_list(names) else [names]  # type: ignore[call-overload]
    if any(isinstance(name, pl.Expr) for name in each):
        raise UnsupportedTypeError(f"{option} takes column names, not expressions")
    return list(dict.fromkeys(map(str, each)))


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def check_integer(name: str, value: object, least: int, most: int = 2**53) -> None:
    """Refuse a `value` that is not a whole number within the limits."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) <= most):
        limits = f"of at least {least}" if most == 2**53 else f"from {least} to {most:,}"
        raise OptionError(f"{name} must be a whole number {limits}, not {value!r}")


def _fixed_bins(name: str, value: Any, rules: Mapping[str, object]) -> object:
    if value is None or isinstance(value, Quantiles):
        return value
    if isinstance(value, str) and value in rules:
        return rules[value]
    if _is_list(value):
        return _plain_values(value)
    if not isinstance(value, Integral):
        named = "".join(f"{rule!r}, " for rule in rules)
        raise OptionError(
            f"{name} must be {named}a number of equal-width bins, a list of cuts or "
            f"binsift.quantiles(n), not {value!r}"
        )
    check_integer(name, value, 1, MAX_FIXED_BINS)
    return int(value)


def _plain_values(values: Iterable[Any]) -> list[Any]:
    numbers = (np.integer, np.floating, np.bool_, np.str_)
    keep = (np.timedelta64,)  # NumPy counts it as an integer.
    return [v.item() if isinstance(v, numbers) and not isinstance(v, keep) else v for v in values]


def _orders(ordinal: object) -> dict[str, list[Any]]:
    if ordinal is None:
        return {}
    if not (isinstance(ordinal, Mapping) and all(map(_is_list, ordinal.values()))):
        raise OptionError(f"ordinal must map each column to its levels in order, not {ordinal!r}")
    return {str(name): _plain_values(order) for name, order in ordinal.items()}


def _threads(n_jobs: object) -> int:
    if n_jobs is None:
        n_jobs = -1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise OptionError(
            f"n_jobs must be a number of threads, or None or -1 for every core, not {n_jobs!r}"
        )
    jobs = int(n_jobs)
    return min(jobs, 1024) if jobs > 0 else max(1, _core.available_threads() + 1 + jobs)


_TARGET_RULES = {"quantile": Quantiles(4), "equal_width": 4, "fd": "fd"}
