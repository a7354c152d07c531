"""Reads the target and the weights of a feed, once for all its columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from binsift import _core
from binsift.backends.feed import Feed, Parts
from binsift.errors import NothingToExplainError
from binsift.fold.driver import Lane, run_fold, scanner
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes, labels
from binsift.input.column import Column
from binsift.input.options import InferredClusters, Options
from binsift.targets.clusters import Clusters, cluster_keys
from binsift.targets.coding import Coding, Detected
from binsift.targets.detection import Detector, survey_plan
from binsift.targets.kinds import kind_named
from binsift.targets.target import Target


class SideTask(NamedTuple):
    """Other work for the target's first pass, which spares that work a separate pass."""

    # The columns that `step` reads.
    names: Sequence[str]
    step: Callable[[EncodedRows], Any]
    # Is given the merged results of `step`.
    receive: Callable[[Any], None]


class EncodedTable(NamedTuple):
    """A target, and the rows of each part in the form that it describes."""

    target: Target
    rows: Parts[EncodedRows]
    # The functions that lead from a part to its `rows`.
    steps: Sequence[Callable[[Any], EncodedRows]]
    # The roles whose values make any clusters.
    cluster_keys: Mapping[str, Column] | None = None

    @property
    def holdout_keys(self) -> Mapping[str, Column] | None:
        """The roles whose clusters must be held out whole, unless the key is itself a predictor."""
        clusters = self.target.clusters
        is_predictor = clusters and self.target.cluster_share(clusters.name) == 0
        return None if is_predictor else self.cluster_keys

    def then(self, step: Callable[[EncodedRows], EncodedRows], target: Target) -> EncodedTable:
        """Return the table after one more `step`, whose rows `target` describes."""
        return self._replace(target=target, rows=self.rows.map(step), steps=(*self.steps, step))

    def over(self, parts: Parts[Any]) -> EncodedTable:
        """Return the table for other `parts` of the same feed, such as reordered ones."""
        for step in self.steps:
            parts = parts.map(step)
        return self._replace(rows=parts)

    def with_clusters(self, roles: Mapping[str, Column], options: Options) -> EncodedTable:
        """Return the table with the clusters that any of `roles` make."""
        if not (keys := cluster_keys(roles)) or self.target.kind.task is None:
            return self
        inferred = options.inferred_clusters
        least = 0 if inferred else options.min_intraclass_correlation
        return self._clustered(self.rows, keys, self.target, inferred, least)

    def with_clusters_within_strata(self) -> EncodedTable:
        """Return the table with its intraclass correlation measured on what the strata leave.

        That may move with the clusters far more than the target itself does.
        """
        target, keys, clusters = self.target, self.cluster_keys, self.target.clusters
        if keys is None or clusters is None or clusters.intraclass_correlation == 1:
            return self
        if not target.kind.has_trend:
            return self._clustered(self.rows, keys, target, clusters.inferred, 1)
        exported = target.export()
        by_stratum = self.rows.reduce(
            lambda rows: _core.Tally.of_strata(rows.batch().rows, exported)
        )

        def less_means(rows: EncodedRows) -> EncodedRows:
            return rows.with_coded_target(pl.Series(by_stratum.residuals(rows.batch().rows)))

        residual = replace(target, task=_core.Task.UNSCALED, clip=None)
        least = clusters.intraclass_correlation
        return self._clustered(self.rows.map(less_means), keys, residual, clusters.inferred, least)

    def _clustered(
        self,
        rows: Parts[EncodedRows],
        keys: Mapping[str, Column],
        measured: Target,
        inferred: InferredClusters | None,
        min_correlation: float,
    ) -> EncodedTable:
        """Return the table with the clusters of `keys`, measured on this target of `rows`."""
        exported = measured.export()
        clusters = Clusters.measure(
            rows, keys, exported, measured.n_effective, inferred, min_correlation
        )
        target = self.target.with_clusters(clusters.clustering)
        return self.then(clusters.add_weights, target)._replace(cluster_keys=keys)


def encode(
    feed: Feed, options: Options, n_columns: int, side_tasks: Sequence[SideTask] = ()
) -> EncodedTable:
    """Read the target of `feed`, for a fit of `n_columns`. Without one, rows are only counted."""
    roles, lanes, threads = dict(feed.roles), [], options.n_jobs
    if "target" in roles:
        roles["target"], plan = survey_plan(options.read_as(roles["target"]), options)
        lanes.append(Lane(plan))
    read = partial(EncodedRows.of, roles=roles)
    parts, fold = feed.parts.map(read), _core.Fold(lanes)
    scan_target, side_steps = scanner(fold, lanes), [task.step for task in side_tasks]

    def first_pass(rows: EncodedRows) -> tuple[Any, ...]:
        return rows.totals(), scan_target(rows.target_as_column()), *(s(rows) for s in side_steps)

    names = dict.fromkeys(name for task in side_tasks for name in task.names)
    if (results := parts.reduce(first_pass, list(names))) is None:
        raise NothingToExplainError("the table has no rows")
    totals, scan, *side_results = results
    totals.check(roles)
    for side_task, result in zip(side_tasks, side_results, strict=True):
        side_task.receive(result)
    detected = Detected(None, Coding(_core.Task.ROWS_ONLY), totals.kept)
    if lanes:
        fold.advance(scan, threads)
        (outcome,) = run_fold(lanes, parts.map(EncodedRows.target_as_column), threads, fold)
        detector = Detector(roles["target"], parts, totals.max_weight, options, n_columns)
        detected = detector.detect(outcome)
    task, classes, dtype = detected.coding.task, detected.classes, detected.dtype
    class_labels = labels.texts(classes, dtype)
    target = Target(
        name=roles["target"].name if lanes else "",
        kind=kind_named(detected.task_name, class_labels),
        task=task,
        criterion=options.criterion or task.default_criterion,
        n_effective=detected.rows,
        n_dropped=totals.rows - detected.rows,
        classes=dtypes.typed(classes, dtype),
        labels=class_labels,
        class_rows=detected.class_rows,
        event=None if task.event is None else dtypes.python_values(classes, dtype)[task.event],
        domain=detected.coded_domain,
        mapping=detected.mapping,
        weighted=bool(lanes) and "weights" in roles,
        clip=detected.clip,
        find_dispersion=options.infer_clusters and "frequency" not in roles,
    )
    code = partial(
        detected.coding.apply, drops=detected.rows < totals.kept, max_weight=totals.max_weight
    )
    return EncodedTable(target, parts.map(code), (read, code)).with_clusters(roles, options)
