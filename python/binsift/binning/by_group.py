"""Fits columns within each group of rows. All groups share the task, the classes and the event."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from binsift.backends.feed import Feed
from binsift.binning.fitted import FittedColumn
from binsift.binning.fitter import Skipped, column_bar, outcome, requested
from binsift.fold import plans
from binsift.fold.driver import Batch, Lane, fold
from binsift.fold.rows import EncodedRows
from binsift.input.options import Options
from binsift.targets.detection import counting, scaled
from binsift.targets.target import EncodedTable

if TYPE_CHECKING:
    from binsift._core import _Survey, _Task

# A stream fits so many times its width in pairs of group and column at once.
_STREAMED = 8
# The target is sketched in so many groups at once.
_SURVEYED = 2048


class Group(NamedTuple):
    """The rows of a group that take part, and either its task or why it has none."""

    rows: int
    task: _Task | str
    # The limits that tame a heavy tail of its target.
    clip: Sequence[float] | None


class GroupFitter:
    """`encoded` has the rows of `feed` in so many groups."""

    def __init__(self, feed: Feed, encoded: EncodedTable, count: int, options: Options) -> None:
        self._feed, self._options, self._target = feed, options, encoded.target
        lane, counted = (
            counting(("survey", encoded.target.domain, 1)),
            encoded.samples.map(EncodedRows.counted),
        )
        is_clipped = options.search_cost and not encoded.target.kind.has_classes
        self.groups: list[Group] = []
        for first in range(0, count, _SURVEYED):
            lanes = [lane._replace(group=g) for g in range(first, min(count, first + _SURVEYED))]
            for survey in fold(lanes, counted, options.n_jobs):
                clip = survey["clip"] if is_clipped else None
                self.groups.append(Group(survey["rows"], self._task(survey), clip))
        self._batches = encoded.samples.map(EncodedRows.batch)

    def _task(self, survey: _Survey) -> _Task | str:
        size = self._options.min_bin_size
        fewest = 2 * (size if isinstance(size, int) else plans.MIN_BIN_SIZE)
        if survey["rows"] < fewest:
            return f"the group has {survey['rows']:,} usable rows, and two bins need {fewest:,}"
        least, most = survey["range"] or (0, 0)
        if float(least) == float(most):
            return "the target is constant in this group"
        task = self._target.measure
        return task if task[0] == "classes" else scaled(least, survey["center"], most)

    def fit(self, names: Sequence[str]) -> Iterator[tuple[int | None, FittedColumn | Skipped]]:
        """The outcome of each column in each group that has a task, with the group's number.

        A column that cannot be analysed in any group comes once, without a number.
        """
        feed, options, target = self._feed, self._options, self._target
        tasks: dict[int, Any] = {
            number: {"task": own.task, "clip": own.clip}
            for number, own in enumerate(self.groups)
            if not isinstance(own.task, str)
        }
        size = feed.width * (_STREAMED if feed.streams else 1)
        width, done = max(1, min(feed.width, size // max(1, len(tasks)))), 0
        with column_bar(feed, len(names) * len(tasks)) as bar:
            for start in range(0, len(names), width):
                requests, skipped = requested(feed, names[start : start + width], options)
                yield from ((None, each) for each in skipped)
                done += len(skipped) * len(tasks)
                plain = [
                    (r, r.lane(target.for_column(target.settings(r.options), r.column.name)))
                    for r in requests
                ]
                pairs, batches = list(product(plain, tasks)), self._batches.map(Batch.fresh)
                for some in (pairs[first : first + size] for first in range(0, len(pairs), size)):
                    lanes = [
                        Lane(lane.plan, lane.settings | tasks[g], lane.column, g)
                        for (_, lane), g in some
                    ]
                    fits = fold(lanes, batches, options.n_jobs)
                    for ((request, lane), group), fit in zip(some, fits, strict=True):
                        yield group, outcome(feed, target, request, lane, fit)
                    bar.reach(done := done + len(some))
