from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, TypedDict, final, type_check_only

import polars as pl

__all__ = [
    "DEBUG",
    "Column",
    "Fold",
    "Rows",
    "Scan",
    "__version__",
    "available_threads",
    "classes_by_cuts",
    "classes_by_levels",
]

__version__: str
DEBUG: bool

# An int is a kind of time, with so many ticks in a day.
_Domain: TypeAlias = Literal["float32", "float64", "integer", "decimal"] | int
# The method, the domain (None for text), and the cuts or number of bins if the method needs them.
_Plan: TypeAlias = tuple[
    Literal["search", "survey", "cuts", "equal_width", "fd", "quantiles", "ordinal", "nominal"],
    _Domain | None,
    Sequence[float] | int | None,
]
# ("classes", their number, the event's code) or ("continuous", center, scale).
_Task: TypeAlias = tuple[Literal["classes", "continuous"], float, float]

@type_check_only
class _Settings(TypedDict):
    task: _Task
    weighted: bool
    criterion: Literal["aic", "bic", "aicc"]
    search_cost: bool
    max_bins: int | None
    min_bin_size: float
    max_candidates: int
    group_levels: bool

@type_check_only
class _Fit(TypedDict):
    # Cuts; or each bin's first and last code ("ordinal"); or its levels, with None for the pooled
    # ones ("nominal").
    layout: list[Any]
    has_missing: bool
    rows: list[int]
    weights: list[float]
    classes: list[list[float]]
    means: list[float]
    overall_mean: float | None
    deviations: list[float]
    woe: list[float]
    iv: list[float]
    score: float
    delta_aic: float
    explained: float
    trend: Literal["increasing", "decreasing", "peak", "valley", "mixed"] | None
    remark: Literal["allmissing", "constant", "identifier", "toosmall"] | None

@type_check_only
class _Survey(TypedDict):
    rows: int
    distinct: list[float] | None
    range: list[float] | None
    center: float

def available_threads() -> int: ...

@final
class Column:
    def __new__(cls, series: pl.Series) -> Self: ...

def classes_by_cuts(
    column: Column, kind: _Domain, cuts: Sequence[float], threads: int
) -> Column: ...
def classes_by_levels(
    column: Column, kind: _Domain | None, levels: Sequence[str | float], threads: int
) -> Column: ...

@final
class Rows:
    def __new__(
        cls,
        len: int,
        *,
        target: Column | None = None,
        keep: Column | None = None,
        frequency: Column | None = None,
        weights: Column | None = None,
    ) -> Self: ...

@final
class Scan:
    def merge(self, other: Scan) -> Scan: ...

@final
class Fold:
    def __new__(cls, plans: Sequence[_Plan], settings: _Settings) -> Self: ...
    def pending(self) -> list[int]: ...
    def scan(self, columns: Sequence[Column], rows: Rows, threads: int) -> Scan: ...
    def advance(self, scan: Scan, threads: int) -> None: ...
    # A _Survey for each "survey" plan, and a _Fit for each other.
    def finish(self) -> list[Any]: ...
