"""Draws a seeded sample of rows, in which rare classes may be oversampled."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from binsift.binning.fitter import Fitter
from binsift.fold.rows import EncodedRows
from binsift.input.column import Column
from binsift.ndarrays import Floats, Indices
from binsift.targets.groups import key_frame

# A rare class is oversampled up to this share of the sample, and all of them together up to that.
_RARE_SHARE = 0.02
_RARE_TOGETHER = 0.2


def class_rates(fitter: Fitter, size: int) -> Floats | None:
    """Return the share of each class's rows to draw, or None if no class is to be oversampled."""
    n_classes, n_rows = len(fitter.target.labels), fitter.target.n_effective
    if not fitter.target.kind.has_classes or n_rows <= size:
        return None
    counts = fitter.encoded.rows.reduce(
        lambda rows: np.bincount(_classes(rows, _kept(rows)), minlength=n_classes)
    )
    wanted = np.minimum(counts, size * min(_RARE_SHARE, _RARE_TOGETHER / n_classes))
    if not (is_rare := wanted > counts * size / n_rows).any():
        return None
    usual_rate = (size - wanted[is_rare].sum()) / counts[~is_rare].sum()
    return np.asarray(np.where(is_rare, wanted / counts, usual_rate))


def draw(
    fitter: Fitter, templates: Sequence[Column], size: int, seed: int, rates: Floats | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Draw `size` rows, at these `rates` for the classes if there are any.

    Returns a frame of each row's `position` in its part, its target `y` and any `cluster`, and a
    frame of the columns `templates`.
    """
    even_rate, cluster_keys = min(1, size / fitter.target.n_effective), fitter.encoded.holdout_keys

    def draw_from_part(rows: EncodedRows) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
        part, kept = rows.part, _kept(rows)
        rng = np.random.default_rng([seed, len(kept)])
        pools = [(kept, even_rate)]
        if rates is not None:
            row_rates = rates[_classes(rows, kept)]
            pools = [(kept[row_rates == rate], rate) for rate in np.unique(rates)]
        # Each part rounds its share up, and the surplus is dropped at the end.
        picks = [rng.choice(p, math.ceil(rate * len(p)), False, shuffle=False) for p, rate in pools]
        positions = np.sort(np.concatenate(picks))
        assert rows.coded_target is not None
        roles = pl.DataFrame({"position": positions, "y": rows.coded_target.gather(positions)})
        if cluster_keys:
            roles = roles.with_columns(cluster=key_frame(part, cluster_keys)[positions].hash_rows())
        columns = {t.name: part.column(t).series.gather(positions) for t in templates}
        return [(roles, pl.DataFrame(columns))]

    parts = fitter.encoded.rows.reduce(draw_from_part, [template.name for template in templates])
    roles, frame = (pl.concat(frames) for frames in zip(*parts, strict=True))
    chosen = np.sort(np.random.default_rng(seed).permutation(frame.height)[:size])
    return roles[chosen], frame[chosen]


def _kept(rows: EncodedRows) -> Indices:
    """Return the positions of the rows that take part."""
    keep = rows.keep
    return np.arange(rows.part.height) if keep is None else keep.arg_true().to_numpy().astype(int)


def _classes(rows: EncodedRows, positions: Indices) -> Indices:
    """Return the number of the class of the rows at `positions`."""
    assert rows.coded_target is not None
    return rows.coded_target.gather(positions).cast(pl.Int64).to_numpy()
