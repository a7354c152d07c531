"""From a call's arguments to the columns to fit, and a feed of their rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from binsift.feeds.csv import Hint
from binsift.feeds.dataset import Dataset
from binsift.feeds.feed import Feed
from binsift.input import forms
from binsift.input.options import Options, Source
from binsift.input.schema import Schema

# Rows are then only counted.
NO_TARGET: Any = object()


@dataclass(frozen=True)
class Setup:
    """A table, and the options for it. Every name in them is a column."""

    dataset: Dataset
    options: Options
    # What the target, the weights and the like are.
    sources: Mapping[str, Source]
    # The role of each column that is behind one of those.
    roles: Mapping[str, str]

    @classmethod
    def of(
        cls,
        data: Any,
        schema: Schema,
        target: Source,
        keywords: Mapping[str, Any],
        hints: Mapping[str, Hint] | None = None,
    ) -> Setup:
        """`hints` say how to read the columns of a text file."""
        dataset = Dataset(data, schema, keywords.get("progress"), hints)
        nominal = dataset.named("nominal=", keywords.get("nominal"))
        options = Options.parse({**keywords, "nominal": nominal})
        schema.require(options.ordinal, "ordinal=")
        schema.require(options.per_column, "per_column=")
        amounts = {"weights": options.weights, "frequency": options.frequency}
        sources = {role: each for role, each in amounts.items() if each is not None}
        if target is not NO_TARGET:
            sources["target"] = target
        return cls(dataset, options, {}, {}).having(sources)

    def having(self, sources: Mapping[str, Source]) -> Setup:
        """The same, with more roles."""
        schema = self.dataset.schema
        roles = {name: role for role, each in sources.items() for name in schema.inputs(each, role)}
        return Setup(
            self.dataset, self.options, {**self.sources, **sources}, roles | {**self.roles}
        )

    def chosen(self, columns: object, exclude: object) -> list[str]:
        """The columns to fit."""
        asked = self.dataset.named("columns=", columns)
        left_out = {*(self.dataset.named("exclude=", exclude) or ()), *self.roles}
        offered = self.dataset.schema.names if asked is None else asked
        return [name for name in offered if name not in left_out]

    def feed(self, names: Sequence[str]) -> Feed:
        return self.dataset.feed(names, self.sources, self.options.n_jobs)


def spelled_out(columns: object) -> list[str]:
    """Those of `columns` that were asked for by name, and not through a selector."""
    return [str(each) for each in forms.listed(columns) if not isinstance(each, pl.Expr)]
