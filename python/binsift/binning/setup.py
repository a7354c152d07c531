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
from binsift.input.options import WEIGHTING_OPTIONS, InferredClusters, Options, Source
from binsift.input.schema import is_name, option_of
from binsift.io.text.inference import Hint
from binsift.mapping.bin_mapping import BinMapping, date_parts_of, text_hints
from binsift.progress import Progress
from binsift.targets.cluster_search import ClusterSearch, identifier_columns
from binsift.targets.clusters import DISTINCT_ROWS

# Stands in for the target where rows are only to be counted.
NO_TARGET: Any = object()


@dataclass(frozen=True)
class Setup:
    """An opened table with its checked options and roles. Every name in them is a column.

    Attributes:
        backend: The table.
        options: The options.
        sources: For each role, such as "target" or "by[0]", what the user passed.
        roles: For each column that a source reads, its role. Such a column is not analysed.
        pending_search: A search for clusters that has been left to `fitter`.
    """

    backend: Backend
    options: Options
    sources: Mapping[str, Source]
    roles: Mapping[str, str]
    pending_search: ClusterSearch | None = None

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
        """Check a call's `target` and `keywords` against the table.

        The last three arguments are for rows that are to meet fitted bins. Columns are read as
        their `mappings` need, or as `hints` say. `read_options` are those of the text file that
        the bins were fitted on.
        """
        mappings = mappings or {}
        all_hints: dict[str, Hint] = {str(target): "target"} if is_name(target) else {}
        all_hints |= dict.fromkeys(explicit_names(keywords.get("nominal")), "levels")
        all_hints |= dict.fromkeys(forms.ordinal_levels(keywords.get("ordinal")), "levels")
        all_hints |= {**text_hints(mappings), **(hints or {})}
        progress = Progress(keywords.get("progress"))
        backend = replace(
            backend, progress=progress, hints=all_hints, fitted_read_options=read_options or {}
        )
        date_parts = dates.parts_of(backend.types) if keywords.get("date_parts") else {}
        date_parts |= backend.schema.date_parts | date_parts_of(mappings)
        backend.schema = backend.schema.with_date_parts(date_parts)
        nominal = backend.select_names("nominal=", keywords.get("nominal"))
        options = Options.parse({**keywords, "nominal": nominal})
        backend.schema.require(options.ordinal, "ordinal=")
        backend.schema.require(options.per_column, "per_column=")
        sources = options.weighting_sources() | ({} if target is NO_TARGET else {"target": target})
        return cls(backend, options, {}, {}).with_roles(sources)

    def with_roles(self, sources: Mapping[str, Source]) -> Setup:
        """Return a copy that also has the roles in `sources`. A column keeps its first role."""
        schema = self.backend.schema
        roles = {name: role for role in sources for name in schema.inputs(sources[role], role)}
        return replace(self, sources={**self.sources, **sources}, roles={**roles, **self.roles})

    def with_keys(self, option: str, keys: Any) -> Setup:
        """Return a copy with a role for each of the `keys` of an `option`, such as "by"."""
        if keys is None:
            return self
        sources: list[Source] = []
        for key in keys if isinstance(keys, list | tuple) else [keys]:
            if isinstance(key, pl.Expr) and key.meta.is_column_selection():
                sources += self.backend.select_names(f"{option}=", key) or ()
            else:
                sources.append(key)
        if not sources:
            raise OptionError(f"{option}= names no column")
        if len(sources) == 1:
            return self.with_roles({f"{option}=": sources[0]})
        return self.with_roles({f"{option}[{i}]": source for i, source in enumerate(sources)})

    def with_clusters(self, unit: Any, exclude: object = None, *, defer: bool = False) -> Setup:
        """Return a copy with the clusters of `unit=`, or for None with any that the table shows.

        Rows that are equal but for the columns to `exclude` count as copies. With `defer`, the
        search for clusters is left to `fitter`, where it can share a pass with the target.
        """
        backend, options = self.backend, self.options
        excluded = {*(backend.select_names("exclude=", exclude) or ())}
        if unit is None:
            # Rows that are counted by frequency are independent.
            if "target" not in self.sources or "frequency" in self.sources:
                return self
            sources = {k: v for k, v in self.sources.items() if k in ("target", "weights")}
            names = [name for name in backend.schema.names if self.roles.get(name) not in sources]
            search = ClusterSearch(backend, sources, names, excluded, options)
            setup = replace(self, pending_search=search)
            return setup if defer else setup._after_search()
        setup = replace(self, options=replace(options, infer_clusters=False))
        if not (isinstance(unit, str) and unit == DISTINCT_ROWS):
            return setup if unit is False else setup.with_keys("unit", unit)
        excluded |= {name for name, role in self.roles.items() if role in WEIGHTING_OPTIONS}
        types = backend.types
        names = [n for n in types if n not in excluded and dtypes.is_supported(types[n])]
        identifiers = identifier_columns(backend, names, options)
        return setup._clustered_by(None, [name for name in names if name not in identifiers])

    def with_clusters_of(self, other: Setup) -> Setup:
        """Return a copy with any clusters inferred for `other`, if this table has their columns."""
        names = [str(v) for role, v in other.sources.items() if option_of(role) in ("unit", "row")]
        inferred = other.options.inferred_clusters
        if inferred is None or not all(name in self.backend.schema for name in names):
            return self
        return self._clustered_by(inferred, names)

    def _after_search(self) -> Setup:
        """Run any pending search, and return a copy with the clusters that it finds."""
        clusters = self.pending_search and self.pending_search.run()
        setup = replace(self, pending_search=None)
        return setup._clustered_by(*clusters) if clusters else setup

    def _clustered_by(self, inferred: InferredClusters | None, names: Sequence[str]) -> Setup:
        """Return a copy whose clusters are the rows that are equal in the columns `names`.

        These columns stay out of `roles`, so they are still analysed.
        """
        sources = {f"row[{name!r}]": name for name in names}
        if inferred and inferred.key is not None:
            sources = {"unit=": names[0]}
            # A part of a date is taken to be as constant within clusters as the date is.
            parts, shares = self.backend.schema.date_parts.items(), inferred.shares
            inherited = {name: shares[part.source] for name, part in parts if part.source in shares}
            inferred = inferred._replace(shares={**shares, **inherited})
        options = replace(self.options, inferred_clusters=inferred)
        return replace(self, options=options, sources={**self.sources, **sources})

    def role_conflicts(self, columns: object) -> dict[str, str]:
        """Return why any of `columns` that were asked for by name are skipped: they have a role."""
        names = (name for name in explicit_names(columns) if name in self.roles)
        return {name: f"it is used as {self.roles[name]}" for name in names}

    def columns_to_fit(self, columns: object, exclude: object) -> list[str]:
        """Return the columns to fit, given `columns=` and `exclude=`. A date's parts follow it."""
        selected = self.backend.select_names("columns=", columns)
        left_out = {*(self.backend.select_names("exclude=", exclude) or ()), *self.roles}
        offered = self.backend.schema.names if selected is None else selected
        with_parts = {name: [name] for name in offered if name not in left_out}
        for name, part in self.backend.schema.date_parts.items():
            with_parts.get(part.source, []).append(name)
        return [name for name in dict.fromkeys(chain(*with_parts.values())) if name not in left_out]

    def feed(self, names: Sequence[str]) -> Feed:
        """Return a feed of the columns `names` and of all roles."""
        return self.backend.feed(names, self.sources, self.options.n_jobs)

    def fitter(
        self, names: Sequence[str], also_read: Sequence[str] = (), *, sketch: bool = True
    ) -> tuple[Setup, Fitter]:
        """Finish any pending search, and return the setup after it and a fitter for `names`."""
        names_read, fitter = [*also_read, *names], None
        if self.pending_search and (feed := self.feed(names_read)).streams:
            # The search shares the target's pass, which is repeated only if there are clusters.
            stored = [name for name in names if name in self.backend.schema.positions]
            side_task = self.pending_search.side_task(feed, stored)
            fitter = Fitter.of(feed, self.options, names, side_tasks=[side_task])
        setup = self._after_search()
        if fitter is None or setup.options.inferred_clusters:
            fitter = Fitter.of(setup.feed(names_read), setup.options, names, sketch=sketch)
        return setup, fitter


def explicit_names(columns: object) -> list[str]:
    """Return the items of `columns` that are names, and not selectors."""
    return [str(item) for item in forms.as_list(columns) if not isinstance(item, pl.Expr)]
