"""Clusters of dependent rows, which users call units, and how far their targets move together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from binsift import _core
from binsift.backends.feed import Part, Parts
from binsift.fold.rows import EncodedRows
from binsift.input import dtypes
from binsift.input.column import Column
from binsift.input.options import InferredClusters
from binsift.targets.groups import roles_of

# The value of `unit=` that makes each distinct row a cluster of its copies.
DISTINCT_ROWS = "distinct_rows"


@dataclass(frozen=True)
class Clustering:
    """The figures that results keep of a table's clusters."""

    # The key columns, or DISTINCT_ROWS.
    name: str
    # None if `unit=` named the clusters.
    inferred: InferredClusters | None
    count: int
    # The rows of the cluster that a row is in, on average.
    size: float
    # The correlation of the target between two rows of a cluster, from 0 to 1.
    intraclass_correlation: float
    # How many rows are worth one independent row; None if every row is.
    design_effect: float | None


@dataclass(frozen=True, eq=False)
class Clusters:
    """The clusters that the roles `keys` make. A row without a key is a cluster by itself."""

    keys: Mapping[str, Column]
    clustering: Clustering
    measured: _core.Clusters

    @classmethod
    def measure(
        cls,
        parts: Parts[EncodedRows],
        keys: Mapping[str, Column],
        target: _core.Target,
        n_rows: int,
        inferred: InferredClusters | None,
        min_correlation: float,
    ) -> Clusters:
        """Sum the target of all `n_rows` by cluster, in one pass, to measure its correlation."""

        def step(rows: EncodedRows) -> _core.ClusterSums:
            exported = rows.having_target().batch().rows
            return _core.ClusterSums(
                _export(rows.part, keys), exported, target, bool(inferred), n_rows
            )

        measured: _core.Clusters = parts.reduce(step).finish(min_correlation)
        name = ", ".join(key.name for key in roles_of(keys, "unit").values()) or DISTINCT_ROWS
        figures = measured.count, measured.size, measured.intraclass_correlation
        return cls(keys, Clustering(name, inferred, *figures, measured.design_effect), measured)

    def add_weights(self, rows: EncodedRows) -> EncodedRows:
        """Return `rows` with the weight that moves with each of them."""
        if self.clustering.design_effect is None:
            return rows
        keys, exported = _export(rows.part, self.keys), rows.export(weighted=True)
        weights = self.measured.correlated_weights(keys, exported)
        return replace(rows, correlated_weights=pl.Series(weights))


def cluster_keys(roles: Mapping[str, Column]) -> dict[str, Column]:
    """Return the `roles` that make clusters, if any do. A cluster ends where its group does."""
    keys = roles_of(roles, "unit") or (roles_of(roles, "row") and roles_of(roles, "row", "target"))
    return keys and keys | roles_of(roles, "by")


def export_for_hashing(column: Column) -> _core.Column:
    """Return the values for the core to hash. Categoricals are text, as codes differ by table."""
    return _core.Column(dtypes.physical_or_text(column.series))


def _export(part: Part, keys: Mapping[str, Column]) -> _core.ClusterKeys:
    columns = [export_for_hashing(part.role(role, template)) for role, template in keys.items()]
    return _core.ClusterKeys(columns, naming=len(keys) - len(roles_of(keys, "by")))
