"""`validate`: whether columns' bins hold on other rows."""

from collections.abc import Mapping
from typing import Any, Protocol, Unpack

from binsift.analyses.screening.result import Screening
from binsift.analyses.validation.comparison import Compared
from binsift.analyses.validation.result import Validation
from binsift.analyses.validation.sides import Call, Train, count_test
from binsift.binning.bins import Bins
from binsift.errors import BinsiftError, OptionError, nothing_left
from binsift.input.options import ColumnKeywords, FixedBins, KeywordsButBins, Names, Source, Task


class FittedBinner(Protocol):
    """A `Binner`, a `Discretizer` or a `Scorecard`."""

    @property
    def bins_(self) -> Mapping[str, Bins]: ...

    @property
    def task_(self) -> Task | None: ...

    @property
    def event_(self) -> Any: ...


def validate(
    train: Any,
    test: Any = None,
    target: Source | None = None,
    columns: Names | None = None,
    exclude: Names | None = None,
    *,
    bins: FittedBinner | Screening | FixedBins | None = None,
    by: Source | None = None,
    prediction: Source | None = None,
    unit: Source | None = None,
    **options: Unpack[KeywordsButBins],
) -> Validation:
    """Count the same bins on train and on test rows, and say what became of each column.

    Args:
        train: A Polars, pandas, PyArrow or Dask frame, or a path or glob of files.
        test: Other rows of the same columns. Without the target, they still show any shift.
        target: A column name, or a Polars expression.
        columns: The columns to validate, as names or Polars selectors; by default all.
        exclude: Columns to leave out.
        bins: A fitted `Binner` or `Discretizer`, a `Scorecard`, a `Screening`, or bins as in
            `screen`. By default the best bins on the train rows, and deciles for a number without
            an effect.
        by: A column or an expression that gives each row's period. Each period of `test` is
            compared with `train`; without `test`, each later period with the first.
        prediction: A column or an expression, whose mean is shown beside the target's.
        unit: As in `screen`.
        **options: See docs/api.md.

    Returns:
        A `summary` with a row a column, a `table` with a row a bin, and the target's `overall`
        rate or mean on each side. A column's verdict is one of:

        - "stable": the test rows show its effect, at about the same size.
        - "weaker": they show it, but under two thirds of it.
        - "overfit": they show that it is lost or reversed.
        - "changed": they show an effect that is new, stronger or of another shape.
        - "inconclusive": they are too few to tell, or have no target.
        - "shifted": its rows have moved between its bins.
        - "no signal": it is not informative on the train rows, and has no new effect.
    """
    if target is None or (test is None and by is None):
        raise OptionError(
            "call validate(train, test, target), or validate(data, target=..., by=...) to compare "
            "periods"
        )
    ready, keywords = _ready(bins, options)
    call = Call(target, columns, exclude, by, prediction, unit, keywords)
    first = Train.of(call, train, ready, has_test=test is not None)
    skipped = dict(first.skipped)
    if test is None:
        assert first.recount is not None
        second, counts = first.recount, first.counts
    else:
        try:
            second, counts = count_test(call, test, first)
        except BinsiftError as error:
            raise type(error)(f"in the test rows, {error}") from None

    compared, start = [], int(test is None)
    for name, own in first.columns.items():
        before, after = first.counts[name], counts.get(name, "the test rows have no such column")
        if isinstance(before, str) or isinstance(after, str):
            skipped[name] = before if isinstance(before, str) else str(after)
        else:
            compared.append(Compared(own, before[0], after[start:]))
    if not compared:
        raise nothing_left("no column is left to validate", skipped)
    # Unseen levels are a shift only beyond the share that rare train levels foretell.
    singletons = first.singletons([each.name for each in compared if each.has_unseen_levels])
    compared = [each.with_singletons(singletons.get(each.name)) for each in compared]
    periods = second.periods.columns() if second.periods else []
    sides = first.recount.target if first.recount else first.target, second.target
    return Validation(
        compared, periods, skipped, first.target, sides, second.new_classes, from_first=test is None
    )


def _ready(
    bins: Any, options: Mapping[str, Any]
) -> tuple[Mapping[str, Bins] | None, dict[str, Any]]:
    """Any bins that are fitted already, and the keywords. Those bins keep their task and event."""
    if isinstance(bins, Screening):
        ready, task, event = {name: bins[name].bins for name in bins}, bins.task, bins.event
    elif hasattr(type(bins), "bins_"):
        ready, task, event = bins.bins_, bins.task_, bins.event_
    else:
        return None, {**options, "bins": bins}
    for option in options.keys() & {*ColumnKeywords.__annotations__, "per_column"}:
        raise OptionError(f"{option}= shapes new bins, but those of bins= are fitted; drop one")
    is_set_for = options.keys() & {"task", "target_bins"}
    return ready, ({} if is_set_for else {"task": task, "event": event}) | dict(options)
