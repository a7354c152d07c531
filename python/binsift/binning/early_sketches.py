"""The first pass over a column needs no target, so a stream shares it with the target's own."""

from collections.abc import Hashable, Sequence
from functools import partial

from binsift import _core
from binsift.binning.request import Request
from binsift.fold import driver as fold
from binsift.fold import plans
from binsift.fold.driver import Batch, Lane
from binsift.fold.rows import EncodedRows
from binsift.input.options import Options
from binsift.targets.target import Along


class Preview:
    """The sketches of some columns, once `scan` has been set."""

    def __init__(self, requests: Sequence[Request]) -> None:
        # Given cuts need no sketch, and that for weighted quantiles needs the weights.
        sketched = [
            each
            for each in requests
            if each.plan[0] != "cuts"
            and (each.plan[0] != "quantiles" or each.options.weights is None)
        ]
        self._places = {_key(request): place for place, request in enumerate(sketched)}
        self._lanes = []
        for request in sketched:
            options = Options(max_candidates=request.options.max_candidates)
            self._lanes.append(request.lane(plans.settings(options, plans.COUNT)))
        self.scan: _core.Scan | None = None

    def along(self) -> Along:
        """What the target's first pass is to do besides."""
        lanes, state = self._lanes, fold.start(self._lanes)

        def step(sample: EncodedRows) -> _core.Scan:
            return Batch(sample.part, sample.with_target().rows()).scan(state, lanes)

        return Along(fold.read(lanes), step, partial(setattr, self, "scan"))

    def start(self, requests: Sequence[Request], lanes: Sequence[Lane], threads: int) -> _core.Fold:
        """A fold of `lanes`, in which the columns that were sketched are past their first pass."""
        state = fold.start(lanes)
        if self.scan is None:
            return state
        found = enumerate(self._places.get(_key(each)) for each in requests)
        if places := [(here, there) for here, there in found if there is not None]:
            state.resume(self.scan, places, threads)
        return state


def _key(request: Request) -> Hashable:
    """All that a first pass depends on."""
    method, domain, _ = request.plan
    column, candidates = request.column, request.options.max_candidates
    if method in ("nominal", "groups"):
        return column.name, column.dtype
    special = tuple(map(tuple, request.coded(request.special)))
    return column.name, method, domain, candidates, special, tuple(column.order or ())
