"""The options of the score and of the bins, as one frozen, validated value."""

# `_option` and `_choice` return `dataclasses.field`, which Ruff takes for shared defaults.
# ruff: noqa: RUF009

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypedDict, get_args

import polars as pl

from binsift.errors import OptionError, UnsupportedTypeError, suggest
from binsift.input import forms
from binsift.input.column import Column
from binsift.input.forms import (
    Groups,
    Quantiles,
    check_choice,
    check_integer,
    check_number,
    check_size,
)

# The dynamic program takes time in the square of the candidates.
MAX_CANDIDATES = 4096

type Criterion = Literal["aic", "bic", "aicc", "iv"]
type Task = Literal["classification", "regression"]
type Monotonic = Literal["increasing", "decreasing", "peak", "valley", "either", "auto", "none"]
type SearchCost = bool | Literal["auto"]
type Missing = Literal["separate", "merge"]
type Preset = Literal["scorecard"]
type FixedBins = int | Quantiles | Iterable[Any]
type TargetBins = FixedBins | Literal["quantile", "equal_width", "fd"]
type Names = Hashable | pl.Expr | Iterable[Hashable | pl.Expr]
# A column's name, an expression, or one value a row, matched by position.
type Source = Hashable | pl.Expr | pl.Series | Iterable[Any]


class _SearchKeywords(TypedDict, total=False):
    preset: Preset | None
    criterion: Criterion | None
    search_cost: SearchCost
    monotonic: Monotonic | None
    min_bins: int | None
    max_bins: int | None
    min_bin_size: int | float | None
    max_bin_size: int | float | None
    min_events: int | None
    min_rate_gap: float | None
    max_pvalue: float | None
    max_candidates: int | None
    group_levels: bool
    special: object
    missing: Missing


class ColumnKeywords(_SearchKeywords, total=False):
    """The keywords that `per_column` can set too."""

    bins: FixedBins | None


class KeywordsButBins(_SearchKeywords, total=False):
    """All of `Keywords` but `bins`, for a function that has a `bins` parameter of another type."""

    per_column: Mapping[Any, ColumnKeywords] | None
    target_bins: TargetBins | None
    task: Task | None
    event: object
    nominal: Names | None
    ordinal: Mapping[Any, Iterable[Any]] | None
    weights: Source | None
    frequency: Source | None
    n_jobs: int | None
    progress: bool | None
    date_parts: bool


class Keywords(ColumnKeywords, KeywordsButBins, total=False):
    """The keywords that the analyses share."""


class _ReadingKeywords(TypedDict, total=False):
    nominal: Names | None
    ordinal: Mapping[Any, Iterable[Any]] | None
    n_jobs: int | None
    progress: bool | None


class ViewKeywords(_ReadingKeywords, total=False):
    """The keywords that the views without a target take."""

    frequency: Source | None


class ModelKeywords(_ReadingKeywords, total=False):
    """The keywords that `effects` takes."""

    target_bins: TargetBins | None
    task: Task | None
    event: object


# The options that say how much each row counts. Each is a role of the same name.
WEIGHTING_OPTIONS = ("weights", "frequency")
# The trends that tell up from down.
DIRECTIONS = ("increasing", "decreasing", "peak", "valley")
_SCORECARD = {
    "criterion": "iv",
    "min_bin_size": 0.05,
    "monotonic": "auto",
    "group_levels": True,
    "both_classes": True,
}
# Unless `max_pvalue` is given, the preset has this one for columns of more than two values.
_SCORECARD_PVALUE = 0.05
_PRESET_DOC = """The preset "scorecard" sets `criterion="iv"`, `min_bin_size=0.05`,
    `monotonic="auto"`, `group_levels=True` and `max_pvalue=0.05`, and asks for both classes in
    every bin. Options that you give win."""
_TARGET_RULES = {"quantile": Quantiles(4), "equal_width": 4, "fd": "fd"}


class ByFrequency(NamedTuple):
    """Asks for bins that go by how often values occur, and not by a target."""

    quantiles: int
    # The rows that the quantiles divide. By default, those that have a value.
    rows: int | None = None
    # A bin with fewer rows is rare.
    min_rows: int = 0
    # If a column has more levels than this, all but the commonest are pooled.
    max_levels: int | None = None


class Subdivision(NamedTuple):
    """Asks for cuts at equal frequencies on top of the best cuts, to keep detail for later use."""

    bins: int
    bins_if_strong: int


class InferredClusters(NamedTuple):
    """The clusters of dependent rows that a table shows by itself, without `unit=`."""

    # The column that names the clusters; None if rows are copies of each other.
    key: str | None
    # The share of the intraclass correlation that applies to each column. By default all of it.
    shares: Mapping[str, float]


def _option(default: Any, doc: str, check: Callable[[str, Any], None] | None = None) -> Any:
    """Return a field of `Options` with its text for `help()`. Values but None must pass `check`."""
    metadata = {"doc": doc, "check": check}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def _choice(default: Any, doc: str, choices: Sequence[object]) -> Any:
    """Return a field of `Options` with its text for `help()`, whose values must be in `choices`."""
    return field(default=default, metadata={"doc": doc, "choices": choices})


@dataclass(frozen=True, eq=False)
class Options:
    """`Keywords` with their defaults, checked. Build it with `Options.parse`."""

    bins: int | Quantiles | Groups | Sequence[Any] | None = _option(
        None,
        """None searches for the best bins. For numbers and times, a number of equal-width bins, a
        list of increasing cuts, or `binsift.quantiles(n)`. For levels, groups such as
        `[["a", "b"], ["c"]]` or `{"name": ["a", "b"]}`. No constraint applies to given bins.""",
    )
    criterion: Criterion | None = _choice(
        None,
        """What bins are chosen by: "aic", "bic", "aicc", or for two classes "iv", the information
        value. None is "aic" for classes and "bic" for a continuous target.""",
        (None, *get_args(Criterion.__value__)),
    )
    search_cost: SearchCost = _choice(
        True,
        """True charges the score for the search. False minimises the plain criterion, which noise
        fools. "auto" lightens the penalty for bins that keep to a trend in a small table.""",
        (True, False, "auto"),
    )
    monotonic: Monotonic | None = _choice(
        None,
        """How the rate or mean must move from bin to bin: "increasing", "decreasing", "peak",
        "valley", "either" (the better of the first two), "auto" (the best of all four, if a turn
        pays for itself) or "none". None sets no rule, unless the preset does.""",
        (None, *get_args(Monotonic.__value__)),
    )
    min_bins: int | None = _option(
        None, "The fewest bins of values; None is 1.", partial(check_integer, least=1)
    )
    max_bins: int | None = _option(
        20, "The most bins of values; None is no limit.", partial(check_integer, least=1)
    )
    min_bin_size: int | float | None = _option(
        None,
        "The least size of a bin, as rows (an int) or a share (a float); None is 5 rows.",
        check_size,
    )
    max_bin_size: int | float | None = _option(
        None, "The most rows (an int) or share (a float) in a bin; None is no limit.", check_size
    )
    min_events: int | None = _option(
        None,
        "The fewest events in a bin, for two classes; None is 0.",
        partial(check_integer, least=0),
    )
    min_rate_gap: float | None = _option(
        None,
        "The least difference in rate or mean between neighbouring bins; None is 0.",
        partial(check_number, least=0),
    )
    max_pvalue: float | None = _option(
        None,
        """The significance level at which neighbouring bins must differ. None sets none, unless the
        preset does; 1 lifts the preset's.""",
        partial(check_number, least=0, most=1, above=True),
    )
    max_candidates: int | None = _option(
        None,
        """About how many cuts to choose among, up to 4,096. None is 256, or 1,024 for "iv".""",
        partial(check_integer, least=2, most=MAX_CANDIDATES),
    )
    group_levels: bool = _choice(
        False, "Whether to group levels even if they fit in `max_bins`.", (True, False)
    )
    special: Groups = _option(
        Groups(),
        """Codes that each get a bin, as `[-999, -1]`, or named groups, as `{"refused": [-1, -2]}`.
        None looks for sentinel codes, and `[]` sets none apart.""",
    )
    missing: Missing = _choice(
        "separate",
        """Where missing values go: "separate" is a bin of their own, and "merge" the bin that is
        nearest in target.""",
        get_args(Missing.__value__),
    )
    per_column: Mapping[str, Mapping[str, Any]] = _option(
        {},
        """Options for single columns, as `{"age": {"max_bins": 4}}`. It takes `bins`, `special`,
        `missing`, and the options of the search and its constraints.""",
    )
    target_bins: int | Quantiles | Sequence[Any] | Literal["fd"] | None = _option(
        None,
        """Turns a numeric target into classes: cuts as in `bins`, "quantile" (4), "equal_width" (4)
        or "fd" (Freedman-Diaconis). None leaves the target as it is.""",
    )
    task: Task | None = _choice(
        None,
        """Either "classification" or "regression". None takes text, Booleans, any two values, and
        whole numbers with at most 10 distinct values as classes.""",
        (None, *get_args(Task.__value__)),
    )
    event: object = _option(
        None,
        """Which of two classes is the event. None takes True, the larger number, a word such as
        "yes" or "bad", or else the rarer label.""",
    )
    nominal: Sequence[str] = _option((), "Columns to read as unordered levels, such as codes.")
    ordinal: Mapping[str, Sequence[Any]] = _option(
        {}, """Columns to read as ordered levels, as `{"size": ["S", "M", "L"]}`."""
    )
    weights: Source | None = _option(
        None,
        """Relative weights of 0 or more: a column, an expression, or a value for each row. None
        weighs all rows alike.""",
    )
    frequency: Source | None = _option(
        None,
        """How often each row occurs, in whole numbers: a column, an expression, or a value for each
        row. None is once.""",
    )
    n_jobs: int = _option(1, "The number of threads. None and -1 are every core, -2 all but one.")
    progress: bool | None = _choice(
        False,
        "Whether to show a progress bar. None shows one after 2 s, on a terminal or in a notebook.",
        (None, True, False),
    )
    date_parts: bool = _choice(
        False, "Whether to try the weekday, month and hour of each date column too.", (True, False)
    )
    # No keyword sets the rest.
    both_classes: bool = False
    # Whether the bins must also hold on validation rows.
    validate: bool = False
    # Whether sentinel codes get special bins, which they do unless `special` was given.
    find_sentinels: bool = True
    # Whether rows may be taken to be dependent, which they may unless `unit=` was given.
    infer_clusters: bool = True
    inferred_clusters: InferredClusters | None = None
    # Of two labels, the event is the rarer; or else the last in sort order.
    rarer_event: bool = True
    by_frequency: ByFrequency | None = None
    # The least correlation to assume between the targets of two rows of a cluster.
    min_intraclass_correlation: float = 0
    subdivision: Subdivision | None = None

    @classmethod
    def parse(cls, keywords: Mapping[str, Any]) -> Options:
        """Check the user's keywords, and bring each to one form."""
        check_names(keywords, Keywords.__annotations__, "")
        # None leaves an option to the preset. For one column, it switches the option off.
        explicit = {k: v for k, v in keywords.items() if v is not None or k not in _SCORECARD}
        values = _column_fields(explicit)
        values.update(
            per_column=_per_column(keywords.get("per_column")),
            target_bins=forms.fixed_bins("target_bins", keywords.get("target_bins"), _TARGET_RULES),
            nominal=forms.column_names("nominal", keywords.get("nominal")) or (),
            ordinal=forms.ordinal_levels(keywords.get("ordinal")),
            n_jobs=forms.thread_count(keywords.get("n_jobs")),
            progress=keywords.get("progress"),
        )
        options = cls(**values)
        for name in options.per_column:
            options.for_column(name)
        return options

    def for_column(self, name: str) -> Options:
        """Return the options for the column `name`, with any from `per_column`."""
        if name not in self.per_column:
            return self
        try:
            return replace(self, **self.per_column[name])
        except OptionError as error:
            raise OptionError(f"per_column= for column {name!r}: {error}") from None

    @property
    def pvalue_limit(self) -> float | None:
        """`max_pvalue`, or else that of the preset; None if there is no limit."""
        limit = self.max_pvalue or (_SCORECARD_PVALUE if self.both_classes else 1)
        return limit if limit < 1 else None

    def is_set_for(self, name: str, option: str) -> bool:
        """Return whether `per_column` sets `option` for the column `name`."""
        return option in self.per_column.get(name, ())

    def read_as(self, column: Column) -> Column:
        """Return `column` as levels, if `nominal=` or `ordinal=` names it."""
        if column.name in self.nominal:
            return column.as_nominal()
        if column.name in self.ordinal:
            return column.as_ordinal(self.ordinal[column.name])
        return column

    def weighting_sources(self) -> dict[str, Source]:
        """Return what was passed as `weights=` and as `frequency=`, by role, if anything was."""
        return {k: source for k in WEIGHTING_OPTIONS if (source := getattr(self, k)) is not None}

    def needing_event(self) -> list[str]:
        """Return the options in force that need a target of two classes, as users write them."""
        in_force = {
            "preset='scorecard'": self.both_classes,
            "criterion='iv'": self.criterion == "iv",
            "min_events=": self.min_events,
        }
        return list(filter(in_force.get, in_force))

    def needing_trend(self) -> list[str]:
        """Return the options in force that compare the rates or means of neighbouring bins."""
        in_force = {
            "validation=": self.validate,
            "monotonic=": self.monotonic not in (None, "none"),
            "min_rate_gap=": self.min_rate_gap,
            "max_pvalue=": self.pvalue_limit,
        }
        return list(filter(in_force.get, in_force))

    def refuse_marginal(self, reason: str, *others: str) -> None:
        """Refuse the options that go by one column's rates alone, and `others`, for any column.

        `reason` continues the message after "does not apply".
        """
        for options in (self, *map(self.for_column, self.per_column)):
            refused = [option for option in options.needing_event() if option != "min_events="]
            refused += ["search_cost='auto'"] if options.search_cost == "auto" else []
            refused += [*options.needing_trend(), *(f"{n}=" for n in others if getattr(options, n))]
            if refused:
                raise OptionError(f"{refused[0]} does not apply {reason}; drop it")

    def __post_init__(self) -> None:
        for name, checks in _CHECKS.items():
            value = getattr(self, name)
            if "choices" in checks:
                check_choice(name, value, checks["choices"])
            elif value is not None and checks["check"]:
                checks["check"](name, value)
        if isinstance(self.target_bins, Groups):
            raise OptionError("target_bins= takes cuts, not groups of levels")
        if self.target_bins is not None and self.task == "regression":
            raise OptionError("target_bins turns the target into classes; drop task='regression'")
        for name in self.nominal:
            if name in self.ordinal:
                raise OptionError(f"column {name!r} is in both nominal= and ordinal=; drop one")


_CHECKS = {option.name: option.metadata for option in fields(Options) if option.metadata}


def option_docs() -> dict[str, tuple[object, str]]:
    """Return the default and the description of each keyword, as users know them."""
    # Users know the default of these as None, which `Options.parse` replaces.
    parsed = {"special", "per_column", "nominal", "ordinal", "n_jobs", "progress"}
    docs = {
        option.name: (None if option.name in parsed else option.default, option.metadata["doc"])
        for option in fields(Options)
        if option.metadata
    }
    return {"preset": (None, _PRESET_DOC), **docs}


def check_names(keywords: Iterable[str], allowed: Iterable[str], where: str) -> None:
    """Refuse `keywords` that are not `allowed`. `where` ends the message, as in " for effects"."""
    for name in keywords:
        if name not in allowed:
            hint = suggest(str(name), allowed)
            raise UnsupportedTypeError(f"there is no option {name!r}{where}{hint}")


def _column_fields(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of `Options` that `keywords` set, with those of any preset."""
    values = dict(keywords)
    preset = values.pop("preset", None)
    check_choice("preset", preset, (None, *get_args(Preset.__value__)))
    if "bins" in values:
        values["bins"] = forms.fixed_bins("bins", values["bins"], {})
    if "special" in values:
        values["find_sentinels"] = values["special"] is None
        values["special"] = forms.special_codes(values["special"])
    return (_SCORECARD if preset else {}) | values


def _per_column(value: object) -> dict[str, dict[str, Any]]:
    """Parse `per_column=` into the fields of `Options` that it sets for each column."""
    if value is None:
        return {}
    if not (isinstance(value, Mapping) and all(isinstance(v, Mapping) for v in value.values())):
        raise OptionError(f"per_column must map each column to a dict of options, not {value!r}")
    by_column = {}
    for name, keywords in value.items():
        check_names(keywords, ColumnKeywords.__annotations__, f" in per_column= for {name!r}")
        try:
            by_column[str(name)] = _column_fields(keywords)
        except OptionError as error:
            raise OptionError(f"per_column= for column {name!r}: {error}") from None
    return by_column
