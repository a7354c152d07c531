"""From a call's arguments to the columns to fit, and a feed of their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import polars as pl

from binsift.backends.base import Backend
from binsift.backends.feed import Feed
from binsift.binning.fitter import Fitter
from binsift.errors import OptionError
from binsift.input import dates, dtypes, forms
from binsift.input.options import InferredClusters, Options, Source
from binsift.input.schema import is_name, option_of
from binsift.io.text.inference import Hint
from binsift.mapping.bin_mapping import BinMapping, date_parts_of, text_hints
from binsift.progress import Progress
from binsift.targets.cluster_search import ClusterSearch
from binsift.targets.clusters import DISTINCT_ROWS

# Rows are then only counted.
NO_TARGET: Any = object()
_AMOUNTS = ("weights", "frequency")


@dataclass(frozen=True)
class Setup:
    """A table, and the options for it. Every name in them is a column."""

    backend: Backend
    options: Options
    # What the target, the weights and the like are.
    sources: Mapping[str, Source]
    # The role of each column that is behind one of those.
    roles: Mapping[str, str]
    # The search for a unit, if that has been left to `fitter`.
    search: ClusterSearch | None = None

    @classmethod
    def of(
        cls,
        backend: Backend,
        target: Source,
        keywords: Mapping[str, Any],
        mappings: Mapping[str, BinMapping] | None = None,
        hints: Mapping[str, Hint] | None = None,
        read_options: Mapping[str, Any] | None = None,
    ) -> Setup:
        """Columns that are to meet fitted `rules` are read as those need, or as `hints` say.

        `read_options` are those of the text file that the rules were fitted on.
        """
        levels = [
            *spelled_out(keywords.get("nominal")),
            *forms.ordinal_levels(keywords.get("ordinal")),
        ]
        aim: dict[str, Hint] = {str(target): "target"} if is_name(target) else {}
        hints = {
            **aim,
            **dict.fromkeys(levels, "levels"),
            **text_hints(mappings or {}),
            **(hints or {}),
        }
        progress = Progress(keywords.get("progress"))
        backend = replace(
            backend, progress=progress, hints=hints, fitted_read_options=read_options or {}
        )
        parts = dates.parts_of(backend.types) if keywords.get("date_parts") else {}
        parts |= backend.schema.date_parts | date_parts_of(mappings or {})
        backend.schema = schema = backend.schema.with_date_parts(parts)
        nominal = backend.select_names("nominal=", keywords.get("nominal"))
        options = Options.parse({**keywords, "nominal": nominal})
        schema.require(options.ordinal, "ordinal=")
        schema.require(options.per_column, "per_column=")
        amounts = {role: getattr(options, role) for role in _AMOUNTS}
        sources = {role: each for role, each in amounts.items() if each is not None}
        if target is not NO_TARGET:
            sources["target"] = target
        return cls(backend, options, {}, {}).with_roles(sources)

    def with_roles(self, sources: Mapping[str, Source]) -> Setup:
        """The same, with more roles."""
        schema = self.backend.schema
        roles = {name: role for role, each in sources.items() for name in schema.inputs(each, role)}
        return replace(self, sources={**self.sources, **sources}, roles=roles | {**self.roles})

    def with_keys(self, option: str, given: Any) -> Setup:
        """The same, with a role for each column or expression that `option` was `given`."""
        if given is None:
            return self
        sources: list[Source] = []
        for each in given if isinstance(given, list | tuple) else [given]:
            is_selector = isinstance(each, pl.Expr) and each.meta.is_column_selection()
            sources += (
                (self.backend.select_names(f"{option}=", each) or ()) if is_selector else [each]
            )
        if not sources:
            raise OptionError(f"{option}= names no column")
        if len(sources) == 1:
            return self.with_roles({f"{option}=": sources[0]})
        return self.with_roles({f"{option}[{place}]": each for place, each in enumerate(sources)})

    def with_clusters(self, unit: Any, exclude: object = None, *, later: bool = False) -> Setup:
        """The same, with the roles of `unit=`, or by default of any unit that the table shows.

        Rows that are equal but for the columns to `exclude` count as repeated. With `later`, the
        search for a unit is left to `fitter`, where it can share a pass with the target.
        """
        backend, options = self.backend, self.options
        excluded = {*(backend.select_names("exclude=", exclude) or ())}
        if unit is None:
            # Rows that are counted by frequency are independent.
            if "target" not in self.sources or "frequency" in self.sources:
                return self
            roles = {
                role: own for role, own in self.sources.items() if role in ("target", "weights")
            }
            names = [name for name in backend.schema.names if self.roles.get(name) not in roles]
            setup = replace(self, search=ClusterSearch(backend, roles, names, excluded, options))
            return setup if later else setup._searched()
        setup = replace(self, options=replace(options, infer_clusters=False))
        if not (isinstance(unit, str) and unit == DISTINCT_ROWS):
            return setup if unit is False else setup.with_keys("unit", unit)
        excluded |= {name for name, role in self.roles.items() if role in _AMOUNTS}
        types = backend.types.items()
        names = [name for name, own in types if name not in excluded and dtypes.is_supported(own)]
        labelling = ClusterSearch(backend, {}, names, excluded, options).identifiers()
        return setup._having_unit(None, [name for name in names if name not in labelling])

    def _searched(self) -> Setup:
        setup, found = replace(self, search=None), self.search and self.search.unit()
        return setup._having_unit(*found) if found else setup

    def fitter(
        self, names: Sequence[str], also: Sequence[str] = (), *, sketch: bool = True
    ) -> tuple[Setup, Fitter]:
        """The setup with any unit, and the rows for fitting `names` and reading `also`."""
        read, setup = [*also, *names], self
        if self.search and (feed := self.feed(read)).streams:
            columns = [name for name in names if name in self.backend.schema.positions]
            fitter = Fitter.of(
                feed, self.options, names, side_tasks=[self.search.along(feed, columns)]
            )
            if not (setup := self._searched()).options.inferred_clusters:
                return setup, fitter
        setup = setup._searched()
        return setup, Fitter.of(setup.feed(read), setup.options, names, sketch=sketch)

    def with_clusters_of(self, other: Setup) -> Setup:
        """The same, with any unit inferred for an `other` table, if this has its columns."""
        names = [
            str(own) for role, own in other.sources.items() if option_of(role) in ("unit", "row")
        ]
        unit = other.options.inferred_clusters
        if unit is None or not all(name in self.backend.schema for name in names):
            return self
        return self._having_unit(unit, names)

    def _having_unit(self, inferred: InferredClusters | None, names: Sequence[str]) -> Setup:
        """The columns that make the unit are still there to be analysed."""
        sources = {f"row[{name!r}]": name for name in names}
        if inferred and inferred.key is not None:
            parts, shares = self.backend.schema.date_parts.items(), inferred.shares
            of_parts = {name: shares[own.source] for name, own in parts if own.source in shares}
            inferred, sources = (
                inferred._replace(shares={**shares, **of_parts}),
                {"unit=": names[0]},
            )
        options = replace(self.options, inferred_clusters=inferred)
        return replace(self, options=options, sources={**self.sources, **sources})

    def misused(self, columns: object) -> dict[str, str]:
        """Why some of the `columns` that were asked for by name are not analysed."""
        asked = (name for name in spelled_out(columns) if name in self.roles)
        return {name: f"it is used as {self.roles[name]}" for name in asked}

    def chosen(self, columns: object, exclude: object) -> list[str]:
        """The columns to fit."""
        asked = self.backend.select_names("columns=", columns)
        left_out = {*(self.backend.select_names("exclude=", exclude) or ()), *self.roles}
        offered = self.backend.schema.names if asked is None else asked
        own = {name: [name] for name in offered if name not in left_out}
        # The parts of a date follow it.
        for name, part in self.backend.schema.date_parts.items():
            own.get(part.source, []).append(name)
        return [name for name in dict.fromkeys(chain(*own.values())) if name not in left_out]

    def feed(self, names: Sequence[str]) -> Feed:
        return self.backend.feed(names, self.sources, self.options.n_jobs)


def spelled_out(columns: object) -> list[str]:
    """Those of `columns` that were asked for by name, and not through a selector."""
    return [str(each) for each in forms.as_list(columns) if not isinstance(each, pl.Expr)]
