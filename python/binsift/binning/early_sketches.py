"""The first pass over a column needs no target, so a stream shares it with the target's pass."""

from collections.abc import Hashable, Sequence
from functools import partial

from binsift import _core
from binsift.binning.request import Request
from binsift.fold.driver import ROWS_ONLY, Batch, Lane, names_read, scanner
from binsift.fold.rows import EncodedRows
from binsift.input.forms import Quantiles
from binsift.input.options import Options
from binsift.targets.encoded import SideTask


class EarlySketches:
    """The sketches of some columns, taken while the target is first read."""

    def __init__(self, requests: Sequence[Request]) -> None:
        sketched = list(filter(_can_be_early, requests))
        self._positions = {_key(request): position for position, request in enumerate(sketched)}
        self._lanes = [
            request.lane(ROWS_ONLY, Options(max_candidates=request.options.max_candidates))
            for request in sketched
        ]
        self._scan: _core.Scan | None = None

    def side_task(self) -> SideTask:
        """Return the work that the target's first pass is to do for these sketches."""
        scan = scanner(_core.Fold(self._lanes), self._lanes)

        def step(rows: EncodedRows) -> _core.Scan:
            return scan(Batch(rows.part, rows.having_target().export()))

        return SideTask(names_read(self._lanes), step, partial(setattr, self, "_scan"))

    def start(self, requests: Sequence[Request], lanes: Sequence[Lane], threads: int) -> _core.Fold:
        """Return a fold of `lanes`, in which the sketched columns are past their first pass."""
        fold = _core.Fold(lanes)
        if self._scan is not None:
            sketched = enumerate(self._positions.get(_key(request)) for request in requests)
            if pairs := [(lane, sketch) for lane, sketch in sketched if sketch is not None]:
                fold.resume(self._scan, pairs, threads)
        return fold


def _can_be_early(request: Request) -> bool:
    """Return whether a sketch is of use: listed cuts need none, weighted quantiles the weights."""
    if isinstance(request.fixed_cuts, Quantiles):
        return request.options.weights is None
    return isinstance(request.fixed_cuts, int | None)


def _key(request: Request) -> Hashable:
    """Return all that a column's first pass depends on."""
    column = request.column
    if column.kind == "nominal":
        return column.name, column.dtype
    special = tuple(map(tuple, request.core_codes(request.special)))
    cutting = column.kind, type(request.fixed_cuts), request.options.max_candidates
    return column.name, column.domain, cutting, special, tuple(column.order or ())
