"""Draws a seeded sample of rows, in which a rare class may get more than its share."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from binsift.binning.fitter import Fitter
from binsift.fold.rows import EncodedRows
from binsift.input.column import Column
from binsift.ndarrays import Floats, Indices
from binsift.targets.groups import values_of

# A rare class gets up to this share of the sample, and all together up to the second.
_RARE_SHARE, _RARE_TOGETHER = 0.02, 0.2


def _kept(sample: EncodedRows) -> Indices:
    keep = sample.keep
    return np.arange(sample.part.height) if keep is None else keep.arg_true().to_numpy().astype(int)


def _classes(sample: EncodedRows, rows: Indices) -> Indices:
    assert sample.coded_target is not None
    return sample.coded_target.gather(rows).cast(pl.Int64).to_numpy()


def class_shares(fitter: Fitter, size: int) -> Floats | None:
    """The share of each class's rows to draw; None if no class needs more than the others."""
    count, rows = len(fitter.target.labels), fitter.target.n_effective
    if not count or rows <= size:
        return None
    sizes = fitter.encoded.rows.reduce(
        lambda sample: np.bincount(_classes(sample, _kept(sample)), minlength=count)
    )
    wanted = np.minimum(sizes, size * min(_RARE_SHARE, _RARE_TOGETHER / count))
    if not (is_rare := wanted > sizes * size / rows).any():
        return None
    usual = (size - wanted[is_rare].sum()) / sizes[~is_rare].sum()
    return np.asarray(np.where(is_rare, wanted / sizes, usual))


def drawn(
    fitter: Fitter, likes: Sequence[Column], size: int, seed: int, shares: Floats | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What the rows share, and their columns. Each part gives its share, rounded up."""
    share, units = min(1, size / fitter.target.n_effective), fitter.encoded.holdout_keys

    def step(sample: EncodedRows) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
        part, rows = sample.part, _kept(sample)
        rng, pools = np.random.default_rng([seed, len(rows)]), [(rows, share)]
        if shares is not None:
            classes = shares[_classes(sample, rows)]
            pools = [(rows[classes == own], own) for own in np.unique(shares)]
        picks = (rng.choice(own, math.ceil(s * len(own)), False, shuffle=False) for own, s in pools)
        rows = np.sort(np.concatenate(list(picks)))
        assert sample.coded_target is not None
        shared = pl.DataFrame({"place": rows, "y": sample.coded_target.gather(rows)})
        if units:
            shared = shared.with_columns(unit=values_of(part, units)[rows].hash_rows())
        own = {like.name: part.column(like).series.gather(rows) for like in likes}
        return [(shared, pl.DataFrame(own))]

    parts = fitter.encoded.rows.reduce(step, [like.name for like in likes])
    shared, frame = (pl.concat(own) for own in zip(*parts, strict=True))
    kept = np.sort(np.random.default_rng(seed).permutation(frame.height)[:size])
    return shared[kept], frame[kept]
