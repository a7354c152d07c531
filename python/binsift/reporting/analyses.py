"""The analyses behind a report. Each runs once, when it is first needed.

This is the only module of the report that reads private attributes of results.
"""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import polars as pl

from binsift import _core
from binsift.analyses.associations.function import associations
from binsift.analyses.dendrogram.function import dendrogram
from binsift.analyses.describe.function import describe
from binsift.analyses.describe.result import ColumnDescription, Description
from binsift.analyses.effects.function import effects
from binsift.analyses.joint.function import interactions, subsets_among
from binsift.analyses.lifts.function import lifts
from binsift.analyses.screening.function import screen, target_summary
from binsift.analyses.screening.result import Screening
from binsift.analyses.screening.summary import Summary
from binsift.analyses.segments.function import segments
from binsift.analyses.validation.function import validate
from binsift.backends.registry import open_table
from binsift.binning.setup import NO_TARGET, Setup
from binsift.errors import BinsiftError, ColumnNotFoundError, DataError, OptionError
from binsift.input.dates import DatePart, source_columns
from binsift.input.forms import quantiles
from binsift.input.options import ModelKeywords, Names, Source, ViewKeywords
from binsift.input.schema import is_name
from binsift.ndarrays import Floats
from binsift.targets.target import Target

# A file or a query of up to this many values is read once, and held in memory.
_HELD_VALUES = 100_000_000
# The most columns that each analysis of pairs or of rows takes, the strongest first.
_MAX_COLUMNS = {
    "given": 30,
    "subsets": 15,
    "interactions": 60,
    "associations": 300,
    "dendrogram": 100,
    "lifts": 40,
    "segments": 35,
    "effects": 12,
}
# The findings compare this many of the strongest columns with each other.
N_COMPARED = 15
# Two columns say the same thing from this association on. Two numbers must also explain this share
# of each other's deciles, which costs a pass, so only the strongest pairs are checked.
_REDUNDANT_ASSOCIATION = 0.9
_REDUNDANT_DECILES = 0.25
_MAX_CHECKED_PAIRS = 40
_MODEL_ROWS = 5000
# Among more columns than these, chance passes some as informative, so more evidence is asked for.
_FEW_COLUMNS = 20
_VIEWS: dict[str, Callable[..., Any]] = {
    view.__name__: view for view in (associations, dendrogram, lifts, segments)
}


class Analyses:
    """A table, and the results of the analyses that a report has run on it.

    Attributes:
        data: The table, in memory if it is small enough.
        test: The test rows, if there are any.
        target_source: The target as the caller gave it, or None.
        keywords: The options of `screen`, with `unit`.
        names: The table's columns that are reported on, with the target if it is one of them.
        is_partial: Whether `columns=` or `exclude=` was given.
        n_used: The number of columns that each analysis took, once it has run.
    """

    def __init__(
        self,
        data: Any,
        target: Source | None,
        test: Any,
        columns: Names | None,
        exclude: Names | None,
        keywords: Mapping[str, Any],
    ) -> None:
        backend = open_table(data)
        self.test = None if test is None else open_table(test).data
        self.target_source, self.keywords = target, dict(keywords)
        self.is_partial = columns is not None or exclude is not None
        self._options = {name: value for name, value in keywords.items() if name != "unit"}
        source, unit = NO_TARGET if target is None else target, keywords["unit"]

        def open_view(*, date_parts: object) -> tuple[Setup, list[str]]:
            setup = Setup.of(backend, source, self._options | {"date_parts": date_parts})
            # Each analysis infers any clusters for itself.
            setup = setup if unit is None else setup.with_clusters(unit, exclude)
            return setup, setup.columns_to_fit(columns, exclude)

        # Knowing the parts of dates takes the type of every column, even of one that is left out,
        # so they are looked for only if an option names one.
        try:
            setup, self._chosen = open_view(date_parts=False)
        except ColumnNotFoundError:
            setup, self._chosen = open_view(date_parts=keywords["date_parts"])
        schema, parts = setup.backend.schema, setup.backend.schema.date_parts
        self._exclude, self._named_parts = exclude, parts
        reported = {*self._chosen, *([str(target)] if is_name(target) else ())}
        self.names = [name for name in schema.names if name in reported]
        read = source_columns([*reported, *setup.roles], parts)
        if unit is None and target is not None:
            # A column that is not analysed may yet be the key of clusters.
            read += setup.backend.readable_columns([n for n in schema.names if n not in read])
        max_rows = _HELD_VALUES // max(1, len(backend.schema.names))
        self.data = setup.backend.for_many_calls(read, max_rows)
        # The views and the model know no parts of dates, so their options must not name any.
        excluded = setup.backend.select_names("exclude=", exclude) or ()
        self._without_parts = self.keywords | {
            "exclude": [name for name in excluded if name not in parts],
            "nominal": [name for name in setup.options.nominal if name not in parts],
            "ordinal": {n: order for n, order in setup.options.ordinal.items() if n not in parts},
        }
        # The result of each analysis that has run, or the error that it ended in.
        self._results: dict[str, Any] = {}
        self.n_used: dict[str, int] = {}

    @property
    def has_target(self) -> bool:
        """Whether the report is about a target."""
        return self.target_source is not None

    @cached_property
    def description(self) -> Description:
        """The result of `describe`."""
        return describe(self.data, self.names, **self._keywords_among(ViewKeywords.__annotations__))

    @property
    def described(self) -> Sequence[ColumnDescription]:
        """All that `describe` learnt about each column."""
        return self.description._columns

    @cached_property
    def screening(self) -> Screening:
        """The result of `screen`."""
        target, columns = self.target_source, self._chosen
        result: Screening = screen(self.data, target, columns, self._exclude, **self.keywords)
        return result

    @property
    def target(self) -> Target:
        """The target, as `screen` has read it."""
        return self.screening._target

    @property
    def target_facts(self) -> dict[str, Any]:
        """The facts of the screening but its notes, and the names of any columns of weights."""
        facts = {name: value for name, value in self.screening._facts().items() if name != "notes"}
        weights = {role: self.keywords.get(role) for role in ("weights", "frequency")}
        return facts | {role: source for role, source in weights.items() if is_name(source)}

    @cached_property
    def summaries(self) -> list[Summary]:
        """Each screened column, best first, except the hours of dates that have no time."""
        screened = (self.screening[name] for name in self.screening) if self.has_target else ()
        return [s for s in screened if not (s._fitted.mapping.date_part and s._fit.remark)]

    @cached_property
    def date_parts(self) -> dict[str, DatePart]:
        """The parts of dates among the `summaries`, by name."""
        return {s.feature: part for s in self.summaries if (part := s._fitted.mapping.date_part)}

    @cached_property
    def leaks(self) -> list[str]:
        """The columns that all but determine the target."""
        return [summary.feature for summary in self.summaries if summary._fitted.is_leak]

    @cached_property
    def significant(self) -> list[Summary]:
        """The informative columns that are no leaks, and beyond what chance gives among all."""
        limit = _core.INFORMATIVE - 2 * math.log(max(1, len(self.summaries) / _FEW_COLUMNS))
        return [s for s in self.summaries if s.score < limit and not s._fitted.is_leak]

    @property
    def reversing(self) -> list[str]:
        """The columns whose effect reverses once the strongest column is known."""
        given = self.result("given")
        return [name for name in given.informative if given[name]._fit.reverses]

    @staticmethod
    def confidence_intervals(summary: Summary) -> Floats:
        """Return both ends of the 95% interval, for each bin and each rate or mean."""
        return summary._intervals()

    @cached_property
    def redundant_pairs(self) -> dict[frozenset[str], float]:
        """The pairs of leading columns that say the same thing, each with its association."""
        if not (result := self.result_or_none("associations")):
            return {}
        is_close = pl.col("value").abs() >= _REDUNDANT_ASSOCIATION
        pairs = result.pairs.filter(is_close, pl.col("chance") < 0.3)
        if self.has_target:
            top = [summary.feature for summary in self.significant[:N_COMPARED]]
            pairs = pairs.filter(pl.col("feature_a").is_in(top), pl.col("feature_b").is_in(top))
        return {
            frozenset((a, b)): abs(value)
            for a, b, measure, value, *_ in pairs.head(_MAX_CHECKED_PAIRS).rows()
            if measure != "pearson" or self._explains_deciles(a, b)
        }

    def _explains_deciles(self, a: str, b: str) -> bool:
        # A few far rows, such as those with a sentinel, can make any correlation.
        try:
            summary = target_summary(self.data, a, b, target_bins=quantiles(10), progress=False)
        except BinsiftError:
            return True
        return summary.explained >= _REDUNDANT_DECILES

    @cached_property
    def untested(self) -> list[str]:
        """The columns that the test rows lack."""
        in_test = open_table(self.test).schema.positions
        sources = {name: part.source for name, part in self._named_parts.items()}
        return [name for name in self._chosen if sources.get(name, name) not in in_test]

    def result(self, analysis: str) -> Any:
        """Return the result of a section's analysis or of "given", or the error that ended it."""
        if analysis not in self._results:
            try:
                self._results[analysis] = self._run(analysis)
            except BinsiftError as error:
                if analysis == "validation":
                    raise
                self._results[analysis] = error
        return self._results[analysis]

    def result_or_none(self, analysis: str) -> Any:
        """Return the result of an analysis, or None if it ended in an error."""
        return None if isinstance(result := self.result(analysis), BinsiftError) else result

    def results(self, sections: Sequence[str]) -> dict[str, Any]:
        """Return the result or the error behind each of these `sections`, once they are built."""
        results: dict[str, Any] = {}
        if "overview" in sections or "findings" in sections:
            results["overview"] = self.description
        if self.has_target:
            results["ranking"] = self.screening
        return results | {name: self._results[name] for name in sections if name in self._results}

    def candidates(self, analysis: str) -> list[str]:
        """Return the columns that an analysis could take, in the order in which it prefers them."""
        varied = [summary for summary in self.summaries if not summary._fit.remark]
        if analysis in _VIEWS:
            ranked = [str(self.target_source), *(s.feature for s in varied), *self.names]
            idle = {column.name for column in self.described if column.idleness}
            usable = {*self.names} - idle - {*self.description.skipped["feature"]}
            return [name for name in dict.fromkeys(ranked) if name in usable]
        if analysis == "interactions":
            return [summary.feature for summary in varied if not summary._fitted.is_leak]
        names = [summary.feature for summary in self.significant]
        if analysis == "given":
            return [name for name in names if name not in self.date_parts]
        if result := self.result_or_none("interactions"):
            pairs = result.ranking.filter("informative").head(3).select("first", "second").rows()
            # Columns that matter only together come right after the strongest.
            names = [*names[:6], *chain(*pairs), *names]
        if analysis == "effects":
            return [name for name in source_columns(names, self.date_parts) if name in self.names]
        return list(dict.fromkeys(names))

    def _run(self, analysis: str) -> Any:
        """Run an analysis on as many of its candidates as it takes."""
        data, target, keywords = self.data, self.target_source, self.keywords
        exclude = self._exclude
        if analysis == "validation":
            tested = [name for name in self._chosen if name not in self.untested]
            return validate(data, self.test, target, tested, exclude, **keywords)
        names = self.candidates(analysis)[: _MAX_COLUMNS[analysis]]
        self.n_used[analysis] = len(names)
        if analysis in _VIEWS:
            options = self._keywords_among(ViewKeywords.__annotations__)
            return _VIEWS[analysis](data, columns=[n for n in self.names if n in names], **options)
        if not names:
            exception = ", but for parts of dates" if self.significant else ""
            raise DataError(f"no column is informative{exception}")
        if analysis == "given":
            return screen(data, target, names[1:], exclude, given=names[0], **keywords)
        if analysis == "interactions":
            return interactions(data, target, columns=names, exclude=exclude, **keywords)
        if analysis == "subsets":
            setup = Setup.of(open_table(data), target, self._options)
            return subsets_among(
                setup.with_clusters(keywords["unit"], exclude), names, 3, 5, "auto"
            )
        if any(keywords.get(role) is not None for role in ("weights", "frequency")):
            raise OptionError("the model takes no weights or frequencies")
        options = self._keywords_among({*ModelKeywords.__annotations__, "unit", "exclude"})
        return effects(data, target, columns=names, sample=_MODEL_ROWS, **options)

    def _keywords_among(self, accepted: Container[str]) -> dict[str, Any]:
        """Return the options for a view or for the model, which takes only the `accepted` ones."""
        return {name: value for name, value in self._without_parts.items() if name in accepted}
