"""Reads the target and the weights, once for all columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from binsift.engine import fold, plans
from binsift.engine.coding import Coding
from binsift.engine.encoder import Encoder, Encoding, counting, first_look
from binsift.engine.plans import UNSCALED, Reading
from binsift.engine.request import as_asked
from binsift.engine.rule import Rule
from binsift.engine.sample import Sample, Totals
from binsift.engine.units import Clustering, Units, keys_of, residuals
from binsift.errors import NothingToExplainError
from binsift.feeds.feed import Feed, Parts
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.options import Criterion, Options, Task

if TYPE_CHECKING:
    from binsift._core import _Domain, _Settings, _Task
    from binsift.engine.strata import Strata


@dataclass(frozen=True, eq=False)
class Target:
    """What results say about their target."""

    name: str
    task: Task
    criterion: Criterion
    n_effective: int
    n_dropped: int
    # The classes in order, and the text that stands for each; empty for a continuous target.
    classes: pl.Series
    labels: Sequence[str]
    event: Any
    # False if there is no target, and rows are only counted.
    exists: bool
    # How the core reads the target, and which of its values make each class.
    measure: _Task
    domain: _Domain
    reading: Reading
    rule: Rule | None
    units: Clustering | None = None
    strata: Strata | None = None

    def settings(self, options: Options, *, validate: bool = False) -> _Settings:
        """What the core needs to fit a column against this target."""
        return plans.settings(options, self.measure, self.reading, validate=validate)

    def reading_strata(self, count: int) -> Target:
        """The same, for rows in so many strata."""
        return replace(self, reading=self.reading._replace(strata=count))

    def in_units(self, units: Units) -> Target:
        """The same, for rows in these units."""
        reading = self.reading._replace(repeats=units.repeats)
        return replace(self, reading=reading, units=units.clustering)


class Along(NamedTuple):
    """Other work for the target's first pass, and the columns that it reads."""

    names: Sequence[str]
    step: Callable[[Sample], Any]


class Encoded(NamedTuple):
    """A target that is ready for a fold, and the result of the work that went `along`."""

    target: Target
    # The rows with their coded target, and with all else that the target's `reading` promises.
    samples: Parts[Sample]
    # The functions that lead to those from a part.
    steps: Sequence[Callable[[Any], Sample]]
    along: Any = None
    # The roles that make any units.
    unit_keys: Mapping[str, Column] | None = None

    def then(self, step: Callable[[Sample], Sample], target: Target) -> Encoded:
        """The same rows after one more `step`, which makes them fit `target`."""
        return self._replace(
            target=target, samples=self.samples.map(step), steps=(*self.steps, step)
        )

    def over(self, parts: Parts[Any]) -> Encoded:
        """The same for other `parts` of the same feed."""
        for step in self.steps:
            parts = parts.map(step)
        return self._replace(samples=parts)

    def in_units(self, roles: Mapping[str, Column], least: float = 0) -> Encoded:
        """The same, with the units that any of `roles` make, and at `least` so much dependence."""
        keys = keys_of(self.samples, roles)
        if keys is None:
            return self
        return self._having(Units.find(self.samples, keys, self.target.measure, least))

    def in_units_within_strata(self) -> Encoded:
        """What strata leave of the target may move with any units far more than the target does."""
        target, keys = self.target, self.unit_keys
        if keys is None or target.units is None or target.units.dependence == 1:
            return self
        if len(target.labels) > 2:
            return self._having(Units.find(self.samples, keys, target.measure, 1))
        left = residuals(self.samples, target.measure, target.reading.strata)
        return self._having(Units.find(left, keys, UNSCALED, target.units.dependence))

    def _having(self, units: Units) -> Encoded:
        return self.then(units.apply, self.target.in_units(units))._replace(unit_keys=units.keys)


def encode(feed: Feed, options: Options, readers: int, along: Along | None = None) -> Encoded:
    """Describe the target for a fold of so many columns. If the feed has none, rows are counted."""
    roles, lanes = dict(feed.roles), []
    if "target" in roles:
        roles["target"], plan = first_look(as_asked(roles["target"], options), options)
        lanes.append(counting(plan))
    read = partial(Sample.of, roles=roles)
    samples, state = feed.parts.map(read), fold.start(lanes)

    def step(sample: Sample) -> tuple[Any, ...]:
        return sample.totals(), sample.counted().scan(state, lanes), along and along.step(sample)

    found: tuple[Totals, Any, Any] | None = samples.reduce(step, along.names if along else ())
    if found is None:
        raise NothingToExplainError("the table has no rows")
    totals, scan, besides = found
    totals.check(roles)
    if lanes:
        state.advance(scan, options.n_jobs)
        encoder = Encoder(roles["target"], samples.map(Sample.counted), options, readers)
        encoding = encoder.encode(fold.fold(lanes, encoder.batches, options.n_jobs, state)[0])
    else:
        encoding = Encoding(Coding(plans.COUNT), totals.kept)
    task, classes = encoding.coding.task, dtypes.python_values(encoding.classes, encoding.dtype)
    target = Target(
        name=roles["target"].name if lanes else "",
        task="classification" if task[0] == "classes" else "regression",
        criterion=plans.criterion(options, task),
        n_effective=encoding.rows,
        n_dropped=totals.rows - encoding.rows,
        classes=dtypes.typed(encoding.classes, encoding.dtype),
        labels=labels.texts(encoding.classes, encoding.dtype),
        event=classes[int(task[2])] if len(classes) == 2 else None,
        exists=bool(lanes),
        measure=task,
        domain=encoding.coding.result,
        reading=Reading(weighted=bool(lanes) and "weights" in roles),
        rule=encoding.rule,
    )
    coding = replace(encoding.coding, drops=encoding.rows < totals.kept, heaviest=totals.heaviest)
    return Encoded(target, samples.map(coding.apply), (read, coding.apply), besides).in_units(
        roles, options.least_dependence
    )
