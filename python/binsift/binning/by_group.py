"""Fits columns within each group of rows. All groups share the task, the classes and the event."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched, product

from binsift import _core
from binsift.backends.feed import Feed
from binsift.binning.fitter import ColumnOutcome, column_bar, interpret, lane_for, requests_for
from binsift.fold.driver import Batch, Lane, run_fold, run_surveys
from binsift.fold.rows import EncodedRows
from binsift.input.options import Options
from binsift.targets.encoded import EncodedTable
from binsift.targets.target import Target

# A stream fits this many times its width in pairs of group and column at once.
_STREAMED_PAIRS = 8
# The target is surveyed in this many groups at once.
_SURVEYED_GROUPS = 2048


class GroupFitter:
    """Fits columns in each of `n_groups`, which the parts of `encoded` have their rows sorted by.

    Attributes:
        targets: The target in each group, with the group's rows, scale and clipping.
        refusals: Why a group cannot be fitted, by its number.
    """

    def __init__(self, feed: Feed, encoded: EncodedTable, n_groups: int, options: Options) -> None:
        self._feed, self._options, self._target = feed, options, encoded.target
        self._batches = encoded.rows.map(EncodedRows.batch)
        self.targets: list[Target] = []
        self.refusals: dict[int, str] = {}
        plan = _core.Plan.survey(encoded.target.domain, 1)
        batches = encoded.rows.map(EncodedRows.target_as_column)
        for groups in batched(range(n_groups), _SURVEYED_GROUPS, strict=False):
            lanes = [Lane(plan, group=group) for group in groups]
            for survey in run_surveys(lanes, batches, options.n_jobs):
                self._add_group(survey)

    def _add_group(self, survey: _core.Survey) -> None:
        size, number, target = self._options.min_bin_size, len(self.targets), self._target
        fewest = 2 * (size if isinstance(size, int) else _core.MIN_BIN_ROWS)
        least, most = survey.range or (0, 0)
        if survey.rows < fewest:
            self.refusals[number] = (
                f"the group has {survey.rows:,} usable rows, and two bins need {fewest:,}"
            )
        elif float(least) == float(most):
            self.refusals[number] = "the target is constant in this group"
        clip = survey.clip if self._options.search_cost and not target.kind.has_classes else None
        task = target.task.rescaled(survey)
        self.targets.append(replace(target, task=task, clip=clip, n_effective=survey.rows))

    def fit(self, names: Sequence[str]) -> Iterator[tuple[int | None, ColumnOutcome]]:
        """Yield the outcome of each column in each group that can be fitted, with its number.

        A column that cannot be analysed in any group comes once, without a number.
        """
        feed, options = self._feed, self._options
        groups = [number for number in range(len(self.targets)) if number not in self.refusals]
        n_pairs = feed.width * (_STREAMED_PAIRS if feed.streams else 1)
        width, done = max(1, min(feed.width, n_pairs // max(1, len(groups)))), 0
        with column_bar(feed, len(names) * len(groups)) as bar:
            for chunk in batched(names, width, strict=False):
                requests, skipped = requests_for(feed, chunk, options)
                yield from ((None, column) for column in skipped)
                done += len(skipped) * len(groups)
                columns = [(request, lane_for(request, self._target)) for request in requests]
                batches = self._batches.map(Batch.without_columns)
                for pairs in batched(product(columns, groups), n_pairs, strict=False):
                    lanes = [self._in_group(lane, group) for (_, lane), group in pairs]
                    outcomes = run_fold(lanes, batches, options.n_jobs)
                    for ((request, _), group), outcome in zip(pairs, outcomes, strict=True):
                        yield group, interpret(feed, self._target, request, outcome)
                    bar.reach(done := done + len(pairs))

    def _in_group(self, lane: Lane, group: int) -> Lane:
        assert lane.column is not None
        return lane._replace(target=self.targets[group].export(lane.column.name), group=group)
