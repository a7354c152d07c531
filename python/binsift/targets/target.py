"""All that is known of a target once it has been read, without any of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from binsift import _core
from binsift.input.dtypes import Domain
from binsift.input.options import Criterion
from binsift.mapping.bin_mapping import BinMapping
from binsift.ndarrays import Indices
from binsift.targets.clusters import Clustering
from binsift.targets.kinds import TargetKind


class Strata(NamedTuple):
    """The strata of `given=`: the non-empty cells of the given columns' joint table."""

    # The labels of each given column's bins.
    labels: Mapping[str, Sequence[str]]
    # For each given column, the bin of each stratum.
    bins: Sequence[Indices]


@dataclass(frozen=True, eq=False)
class Target:
    """A target, and how the rows that carry it are weighted, clustered and stratified.

    Attributes:
        name: Its name in results; empty if there is no target.
        kind: Its kind, which has its wording and its columns in tables.
        task: Its kind for the core, with the event or the center and scale.
        criterion: The criterion that the options ask for, or else the default.
        n_effective: The rows that take part, counted by their frequency.
        n_dropped: The rows that lack the target or have no weight.
        classes: The classes in order, in the target's type; empty if it has none.
        labels: The text of each class.
        class_rows: The rows of each class.
        event: Of two classes, the event as a Python value.
        domain: How the core reads the coded values.
        mapping: The class of each value, for coding the target of other rows.
        weighted: Whether rows have `weights=`.
        clip: The limits that the score clips a heavy-tailed target to.
        find_dispersion: Whether to allow for overdispersion between neighbouring values.
        design_effect: With clusters, how many rows are worth one independent row.
        clusters: The clusters, as results report them.
        are_clusters_inferred: Whether the clusters were found, and not named by `unit=`.
        n_strata: The number of strata that are tallied separately, or zero.
        strata: What makes those strata, if `given=` does.
    """

    name: str
    kind: TargetKind
    task: _core.Task
    criterion: Criterion
    n_effective: int
    n_dropped: int
    classes: pl.Series
    labels: Sequence[str]
    class_rows: Sequence[int]
    event: Any
    domain: Domain
    mapping: BinMapping | None
    weighted: bool
    clip: Sequence[float] | None
    find_dispersion: bool
    design_effect: float | None = None
    clusters: Clustering | None = None
    are_clusters_inferred: bool = False
    n_strata: int = 0
    strata: Strata | None = None

    @property
    def event_label(self) -> str | None:
        """Of two classes, the label of the event."""
        return None if self.task.event is None else self.labels[self.task.event]

    @property
    def reported(self) -> Sequence[int]:
        """The numbers of the classes that have a rate: of two only the event, or else all."""
        return range(len(self.labels)) if self.task.event is None else [self.task.event]

    def cluster_share(self, column: str) -> float:
        """Return the share of any intraclass correlation that applies to `column`."""
        inferred = self.clusters and self.clusters.inferred
        return inferred.shares.get(column, 1.0) if inferred else 1.0

    def export(self, column: str | None = None) -> _core.Target:
        """Return the target for the core, with the share of any clusters that `column` bears."""
        design_effect, share, find_dispersion = self.design_effect, None, self.find_dispersion
        if design_effect and self.are_clusters_inferred:
            share = 1.0
            if column is not None:
                share = self.cluster_share(column)
                design_effect = 1 + share * (design_effect - 1)
                # Clusters explain the overdispersion of a column that is about constant in them.
                find_dispersion = share < 0.5
        return _core.Target(
            self.task,
            weighted=self.weighted or design_effect is not None,
            design_effect=design_effect,
            cluster_share=share,
            clip=self.clip,
            strata=self.n_strata,
            find_dispersion=find_dispersion,
        )

    def without_strata(self) -> Target:
        """Return a copy for tallies that are not split by stratum."""
        return replace(self, n_strata=0)

    def with_clusters(self, clusters: Clustering | None) -> Target:
        """Return a copy whose score allows for `clusters`, or for none."""
        return replace(
            self,
            clusters=clusters,
            design_effect=clusters.design_effect if clusters else None,
            are_clusters_inferred=bool(clusters and clusters.inferred),
        )
