"""Reads the target and the weights, once for all columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from binsift.backends.feed import Feed, Parts
from binsift.binning.request import as_asked
from binsift.errors import NothingToExplainError
from binsift.fold import driver as fold
from binsift.fold import plans
from binsift.fold.plans import UNSCALED, Reading
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.options import Criterion, Options
from binsift.mapping.bin_mapping import BinMapping
from binsift.targets.clusters import Clustering, Units, keys_of, residuals
from binsift.targets.coding import Coding
from binsift.targets.detection import Encoder, Encoding, counting, first_look
from binsift.targets.kinds import TargetKind, kind_named

if TYPE_CHECKING:
    from binsift._core import _Domain, _Settings, _Task
    from binsift.binning.stratify import Strata


@dataclass(frozen=True, eq=False)
class Target:
    """What results say about their target."""

    name: str
    kind: TargetKind
    criterion: Criterion
    n_effective: int
    n_dropped: int
    # The classes in order, and the text that stands for each; empty for a continuous target.
    classes: pl.Series
    labels: Sequence[str]
    event: Any
    # Of two classes, the number of the event.
    event_code: int | None
    # How the core reads the target, and which of its values make each class.
    measure: _Task
    domain: _Domain
    reading: Reading
    mapping: BinMapping | None
    units: Clustering | None = None
    strata: Strata | None = None
    # The rows of each class.
    sizes: Sequence[int] = ()

    @property
    def event_label(self) -> str | None:
        """Of two classes, the label of the event."""
        return None if self.event_code is None else self.labels[self.event_code]

    @property
    def reported(self) -> Sequence[int]:
        """The numbers of the classes that have a rate: of two only the event, or else all."""
        return range(len(self.labels)) if self.event_code is None else [self.event_code]

    def settings(self, options: Options, *, validate: bool = False) -> _Settings:
        """What the core needs to fit a column against this target."""
        return plans.settings(options, self.measure, self.reading, validate=validate)

    def for_column(self, settings: _Settings, name: str) -> _Settings:
        """The `settings` of one column, which bears only its share of an inferred dependence."""
        if self.units is None or not self.units.inferred or settings["repeats"] is None:
            return settings
        share = self.units.share(name)
        return {
            **settings,
            "unit_share": share,
            "repeats": 1 + share * (settings["repeats"] - 1),
            # The units account for the overdispersion of a column that is about constant in them.
            "find_dispersion": share < 0.5,
        }

    def clipped(self, clip: Sequence[float] | None) -> Target:
        """Return a copy whose score clips the target to these limits, or not at all."""
        return replace(self, reading=self.reading._replace(clip=clip))

    def reading_strata(self, count: int) -> Target:
        """The same, for rows in so many strata."""
        return replace(self, reading=self.reading._replace(strata=count))

    def in_units(self, units: Units) -> Target:
        """The same, for rows in these units."""
        found = units.clustering
        share = 1.0 if found.inferred and found.repeats else None
        reading = self.reading._replace(repeats=found.repeats, unit_share=share)
        return replace(self, reading=reading, units=found)


class Along(NamedTuple):
    """Other work for the target's first pass: its columns, its step, and what takes its result."""

    names: Sequence[str]
    step: Callable[[EncodedRows], Any]
    keep: Callable[[Any], None]


class EncodedTable(NamedTuple):
    """A target that is ready for a fold."""

    target: Target
    # The rows with their coded target, and with all else that the target's `reading` promises.
    samples: Parts[EncodedRows]
    # The functions that lead to those from a part.
    steps: Sequence[Callable[[Any], EncodedRows]]
    # The roles that make any units.
    unit_keys: Mapping[str, Column] | None = None

    @property
    def fold_keys(self) -> Mapping[str, Column] | None:
        """The roles whose units are to stay in one fold, unless the key is itself a predictor."""
        units = self.target.units
        is_predictor = units and units.inferred and units.share(units.name) == 0
        return None if is_predictor else self.unit_keys

    def then(self, step: Callable[[EncodedRows], EncodedRows], target: Target) -> EncodedTable:
        """The same rows after one more `step`, which makes them fit `target`."""
        return self._replace(
            target=target, samples=self.samples.map(step), steps=(*self.steps, step)
        )

    def over(self, parts: Parts[Any]) -> EncodedTable:
        """The same for other `parts` of the same feed."""
        for step in self.steps:
            parts = parts.map(step)
        return self._replace(samples=parts)

    def in_units(self, roles: Mapping[str, Column], options: Options) -> EncodedTable:
        """The same, with the units that any of `roles` make."""
        if not (keys := keys_of(roles)) or not self.target.kind.task:
            return self
        least = 0 if options.inferred_unit else options.least_dependence
        return self._having(
            Units.find(self.samples, keys, self.target, options.inferred_unit, least)
        )

    def in_units_within_strata(self) -> EncodedTable:
        """What strata leave of the target may move with any units far more than the target does."""
        target, keys = self.target, self.unit_keys
        if keys is None or target.units is None or target.units.dependence == 1:
            return self
        inferred, least = target.units.inferred, target.units.dependence
        if len(target.labels) > 2:
            return self._having(Units.find(self.samples, keys, target, inferred, 1))
        left, plain = residuals(self.samples, target), replace(target, measure=UNSCALED)
        return self._having(Units.find(left, keys, plain.clipped(None), inferred, least))

    def _having(self, units: Units) -> EncodedTable:
        return self.then(units.apply, self.target.in_units(units))._replace(unit_keys=units.keys)


def encode(feed: Feed, options: Options, readers: int, along: Sequence[Along] = ()) -> EncodedTable:
    """Describe the target for a fold of so many columns. If the feed has none, rows are counted."""
    roles, lanes = dict(feed.roles), []
    if "target" in roles:
        roles["target"], plan = first_look(as_asked(roles["target"], options), options)
        lanes.append(counting(plan))
    read = partial(EncodedRows.of, roles=roles)
    samples, state = feed.parts.map(read), fold.start(lanes)

    steps, names = [each.step for each in along], [name for each in along for name in each.names]

    def step(sample: EncodedRows) -> tuple[Any, ...]:
        return sample.totals(), sample.counted().scan(state, lanes), *(own(sample) for own in steps)

    found: tuple[Any, ...] | None = samples.reduce(step, list(dict.fromkeys(names)))
    if found is None:
        raise NothingToExplainError("the table has no rows")
    totals, scan, *besides = found
    totals.check(roles)
    for each, result in zip(along, besides, strict=True):
        each.keep(result)
    if lanes:
        state.advance(scan, options.n_jobs)
        first = fold.fold(lanes, samples.map(EncodedRows.counted), options.n_jobs, state)[0]
        lightened = samples
        if options.target_bins is not None:
            lightened = samples.map(partial(EncodedRows.lightened, heaviest=totals.heaviest))
        encoding = Encoder(roles["target"], lightened, options, readers).encode(first)
    else:
        encoding = Encoding(Coding(plans.COUNT), totals.kept)
    task, classes = encoding.coding.task, dtypes.python_values(encoding.classes, encoding.dtype)
    target = Target(
        name=roles["target"].name if lanes else "",
        kind=kind_named(
            ("classification" if task[0] == "classes" else "regression") if lanes else None,
            labels.texts(encoding.classes, encoding.dtype),
        ),
        criterion=plans.criterion(options, task),
        n_effective=encoding.rows,
        n_dropped=totals.rows - encoding.rows,
        classes=dtypes.typed(encoding.classes, encoding.dtype),
        labels=labels.texts(encoding.classes, encoding.dtype),
        event=classes[int(task[2])] if len(classes) == 2 else None,
        event_code=int(task[2]) if len(classes) == 2 else None,
        measure=task,
        domain=encoding.coding.result,
        reading=Reading(
            weighted=bool(lanes) and "weights" in roles,
            clip=encoding.clip,
            find_dispersion=options.infer_units and "frequency" not in roles,
        ),
        sizes=encoding.sizes,
        mapping=encoding.mapping,
    )
    coding = replace(encoding.coding, drops=encoding.rows < totals.kept, heaviest=totals.heaviest)
    return EncodedTable(target, samples.map(coding.apply), (read, coding.apply)).in_units(
        roles, options
    )
