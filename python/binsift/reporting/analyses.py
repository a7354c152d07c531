"""The analyses behind a report. Each runs once, when it is first needed."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from binsift import _core
from binsift.analyses.associations.function import associations
from binsift.analyses.dendrogram.function import dendrogram
from binsift.analyses.describe.function import describe
from binsift.analyses.describe.result import Description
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
from binsift.input.dates import source_columns
from binsift.input.forms import quantiles
from binsift.input.options import ModelKeywords, Source, ViewKeywords
from binsift.input.schema import is_name

# A file or a query of up to so many values is read once, and held.
_HELD = 100_000_000
# The most columns that each analysis of pairs or of rows takes, the strongest first.
MOST = {
    "given": 30,
    "subsets": 15,
    "interactions": 60,
    "associations": 300,
    "dendrogram": 100,
    "lifts": 40,
    "segments": 35,
    "effects": 12,
}
# So many leading columns are compared with each other. From this association on they are alike.
COMPARED, _ALIKE = 15, 0.9
# Correlated numbers must explain so much of each other's deciles too. So many pairs are checked.
_ALIKE_DECILES, _CHECKED = 0.25, 40
_MODEL_ROWS = 5000
# Among more columns than these, chance passes some as informative, so more evidence is asked for.
_FEW_COLUMNS = 20
_VIEWS: dict[str, Callable[..., Any]] = {
    view.__name__: view for view in (associations, dendrogram, lifts, segments)
}


class Analyses:
    """A table, and what has been found in it."""

    def __init__(
        self,
        data: Any,
        target: Source | None,
        test: Any,
        picks: tuple[Any, Any, Any],
        keywords: Mapping[str, Any],
    ) -> None:
        """`picks` are `columns`, `exclude` and `unit`."""
        columns, exclude, unit = picks
        source = NO_TARGET if target is None else target
        backend = open_table(data)
        test = None if test is None else open_table(test).data

        def opened(*, date_parts: object) -> tuple[Setup, list[str]]:
            setup = Setup.of(backend, source, {**keywords, "date_parts": date_parts})
            # Each analysis infers any unit for itself.
            setup = setup if unit is None else setup.with_clusters(unit, exclude)
            return setup, setup.chosen(columns, exclude)

        # Knowing the parts of dates takes the type of every column, even of one that is left out.
        try:
            setup, chosen = opened(date_parts=False)
        except ColumnNotFoundError:
            setup, chosen = opened(date_parts=keywords["date_parts"])
        self.target, self.test, self._parts = target, test, setup.backend.schema.date_parts
        own = {*chosen, *([str(target)] if is_name(target) else ())}
        self.names = [name for name in setup.backend.schema.names if name in own]
        self.is_partial = columns is not None or exclude is not None
        read = source_columns([*own, *setup.roles], self._parts)
        if unit is None and target is not None:
            # A column that is not analysed may yet be the unit.
            read += setup.backend.readable_columns(
                [n for n in setup.backend.schema.names if n not in read]
            )
        self.data = setup.backend.for_many_calls(read, _HELD // max(1, len(backend.schema.names)))
        self._picks: dict[str, Any] = {"columns": chosen, "exclude": exclude}
        self.keywords = {**keywords, "unit": unit}
        # The views and the model know only the table's own columns.
        self._own = {
            "exclude": [
                n
                for n in setup.backend.select_names("exclude=", exclude) or ()
                if n not in self._parts
            ],
            "nominal": [n for n in setup.options.nominal if n not in self._parts],
            "ordinal": {n: own for n, own in setup.options.ordinal.items() if n not in self._parts},
        }
        # Each analysis, or why there is none; and the columns that it took.
        self._results: dict[str, Any] = {}
        self.taken: dict[str, Sequence[str]] = {}

    def _only(self, known: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in (self.keywords | self._own).items() if name in known}

    @cached_property
    def description(self) -> Description:
        return describe(self.data, self.names, **self._only(ViewKeywords.__annotations__))

    @cached_property
    def screening(self) -> Screening:
        found: Screening = screen(self.data, self.target, **self._picks, **self.keywords)
        return found

    @cached_property
    def summaries(self) -> list[Summary]:
        """Best first. The hours of dates that have no time are left out."""
        own = (self.screening[name] for name in self.screening) if self.target is not None else ()
        return [each for each in own if not (each._fitted.mapping.date_part and each._fit.remark)]

    @cached_property
    def leaks(self) -> list[Summary]:
        return [each for each in self.summaries if each._fitted.is_leak]

    @cached_property
    def firm(self) -> list[Summary]:
        """The informative columns that are no leaks, and beyond what chance gives among so many."""
        bar = _core.INFORMATIVE - 2 * math.log(max(1, len(self.summaries) / _FEW_COLUMNS))
        return [each for each in self.summaries if each.score < bar and not each._fitted.is_leak]

    @cached_property
    def alike(self) -> dict[frozenset[str], float]:
        """The pairs of leading columns that say the same thing, with their association."""
        if not (found := self.found("associations")):
            return {}
        pairs = found.pairs.filter(pl.col("value").abs() >= _ALIKE, pl.col("chance") < 0.3)
        if self.target is not None:
            top = [each.feature for each in self.firm[:COMPARED]]
            pairs = pairs.filter(pl.col("feature_a").is_in(top), pl.col("feature_b").is_in(top))
        return {
            frozenset((a, b)): abs(value)
            for a, b, measure, value, *_ in pairs.head(_CHECKED).rows()
            if measure != "pearson" or self._rank_alike(a, b)
        }

    def _rank_alike(self, a: str, b: str) -> bool:
        """A few far rows, such as those with a sentinel, can make any correlation."""
        try:
            found = target_summary(self.data, a, b, target_bins=quantiles(10), progress=False)
        except BinsiftError:
            return True
        return found.explained >= _ALIKE_DECILES

    @cached_property
    def untested(self) -> list[str]:
        """The columns that the test rows lack."""
        known = open_table(self.test).schema.positions
        sources = {name: part.source for name, part in self._parts.items()}
        return [name for name in self._picks["columns"] if sources.get(name, name) not in known]

    def result(self, name: str) -> Any:
        """An analysis beyond the screening and the description, or the error that it ended in."""
        if name not in self._results:
            try:
                self._results[name] = self._run(name)
            except BinsiftError as error:
                if name == "validation":
                    raise
                self._results[name] = error
        return self._results[name]

    def found(self, name: str) -> Any:
        """As `result`, but None for an error."""
        return None if isinstance(own := self.result(name), BinsiftError) else own

    def results(self, sections: Sequence[str]) -> dict[str, Any]:
        """The analysis or the error behind each of these sections, once they have been made."""
        own = {"overview": self.description} if {"overview", "findings"} & {*sections} else {}
        first = {} if self.target is None else {"ranking": self.screening}
        return {**own, **first, **{n: self._results[n] for n in sections if n in self._results}}

    def _run(self, name: str) -> Any:
        data, target, keywords = self.data, self.target, self.keywords
        if name == "validation":
            tested = [each for each in self._picks["columns"] if each not in self.untested]
            return validate(data, self.test, target, tested, self._picks["exclude"], **keywords)
        self.taken[name] = names = self.candidates(name)[: MOST[name]]
        if name in _VIEWS:
            own = [each for each in self.names if each in names]
            return _VIEWS[name](data, columns=own, **self._only(ViewKeywords.__annotations__))
        if not names:
            raise DataError(
                "no column is informative" + ", but for parts of dates" * bool(self.firm)
            )
        picks = {**self._picks, "columns": names}
        if name == "given":
            return screen(data, target, names[1:], picks["exclude"], given=names[0], **keywords)
        if name == "interactions":
            return interactions(data, target, **picks, **keywords)
        if name == "subsets":
            options = {key: value for key, value in keywords.items() if key != "unit"}
            setup = Setup.of(open_table(data), target, options)
            return subsets_among(
                setup.with_clusters(keywords["unit"], picks["exclude"]), names, 3, 5, "auto"
            )
        if any(keywords.get(role) is not None for role in ("weights", "frequency")):
            raise OptionError("the model takes no weights or frequencies")
        options = self._only({**ModelKeywords.__annotations__, "unit": None, "exclude": None})
        return effects(data, target, columns=names, sample=_MODEL_ROWS, **options)

    def candidates(self, name: str) -> list[str]:
        """The columns that an analysis could take, in the order in which it is to prefer them."""
        varied = [each for each in self.summaries if not each._fit.remark]
        parts = {
            each.feature: part
            for each in self.summaries
            if (part := each._fitted.mapping.date_part)
        }
        if name in _VIEWS:
            first = [str(self.target), *(each.feature for each in varied)]
            idle = {each.name for each in self.description._columns if each.idleness}
            known = {*self.names} - idle - self.description._skipped.keys()
            return [each for each in dict.fromkeys([*first, *self.names]) if each in known]
        if name == "interactions":
            return [each.feature for each in varied if not each._fitted.is_leak]
        names = [each.feature for each in self.firm]
        if name == "given":
            return [each for each in names if each not in parts]
        if pairs := self.found("interactions"):
            real = pairs.ranking.filter("informative").head(3).select("first", "second").rows()
            # Columns that matter only together come right after the strongest.
            names = [*names[:6], *(each for pair in real for each in pair), *names]
        if name == "effects":
            return [each for each in source_columns(names, parts) if each in self.names]
        return list(dict.fromkeys(names))
