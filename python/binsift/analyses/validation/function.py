"""`validate`: whether columns' bins hold on other rows."""

from collections.abc import Mapping
from typing import Any, Protocol, Unpack

from binsift.analyses.screening.result import Screening
from binsift.analyses.validation.comparison import ColumnCounts
from binsift.analyses.validation.result import Validation
from binsift.analyses.validation.sides import Arguments, TrainSide, count_test
from binsift.binning.bins import Bins
from binsift.errors import BinsiftError, OptionError, nothing_left
from binsift.input.docstrings import documented
from binsift.input.options import ColumnKeywords, FixedBins, KeywordsButBins, Names, Source, Task


class FittedBinner(Protocol):
    """A `Binner`, a `Discretizer` or a `Scorecard`."""

    @property
    def bins_(self) -> Mapping[str, Bins]: ...

    @property
    def task_(self) -> Task | None: ...

    @property
    def event_(self) -> Any: ...


@documented(KeywordsButBins)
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

    Rows without a target are left out. But a test table or a period in which no row has one is
    counted whole, and still shows any shift.

    Args:
        train: The table that bins are fitted on, of any kind that `screen` takes.
        test: A table with other rows of the same columns. None compares the periods of `by`.
        target: What to explain: a column's name or a Polars expression, or without `test` also a
            value for each row. It is required.
        {columns exclude}
        bins: A fitted `Binner`, `Discretizer` or `Scorecard`, or a `Screening`, whose bins, task
            and event are used as they are. Or else bins as in `screen`, such as
            `binsift.quantiles(10)`. None takes the best bins on the train rows, and deciles for
            a number without an effect.
        by: A column or an expression that gives each row's period, or a list of them. Each period
            of `test` is compared with `train`; without `test`, each later period with the first.
            There may be 2,000 periods, which go in sort order. None compares whole tables.
        prediction: A column or an expression, whose mean in each bin is shown beside the
            target's. One of the two tables may lack it. None shows no prediction.
        {unit}
        {**options}

    Returns:
        A `Validation`. Its `summary` has a row for each column, its `table` a row for each bin,
        and its `overall` the target's rate or mean on each side. A column's verdict is one of:

        - "stable": the test rows show its effect, at about the same size.
        - "weaker": they show it, but under two thirds of it.
        - "overfit": they show that it is lost or reversed.
        - "changed": they show an effect that is new, stronger or of another shape.
        - "inconclusive": they are too few to tell, or have no target.
        - "shifted": its rows have moved between its bins.
        - "no signal": it is not informative on the train rows, and has no new effect.

    Raises:
        OptionError: There is no `target`, or neither `test` nor `by`; or an option is not
            allowed, as those that shape bins are not with fitted `bins`.
        ColumnNotFoundError: A name is not a column.
        DataError: No column is left, there is a single period, the target is constant on the train
            side, or the test rows spell its classes differently.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(4000)
        >>> columns = ["debt_ratio", "noise_count"]
        >>> result = bs.validate(loans[:2000], loans[2000:], "defaulted", columns)
        >>> result.summary["feature", "verdict"].rows()
        [('debt_ratio', 'stable'), ('noise_count', 'no signal')]
    """
    if target is None or (test is None and by is None):
        raise OptionError(
            "call validate(train, test, target), or validate(data, target=..., by=...) to compare "
            "periods"
        )
    prefitted, keywords = _split_bins(bins, options)
    args = Arguments(target, columns, exclude, by, prediction, unit, keywords)
    train_side = TrainSide.read(train, args, prefitted, has_test=test is not None)
    if test is None:
        assert train_side.counter is not None
        counter, test_counts = train_side.counter, train_side.counts
    else:
        try:
            counter, test_counts = count_test(test, args, train_side)
        except BinsiftError as error:
            raise type(error)(f"in the test rows, {error}") from None

    counted, skipped = [], dict(train_side.skipped)
    for name, column in train_side.columns.items():
        in_train = train_side.counts[name]
        in_test = test_counts.get(name, "the test rows have no such column")
        if isinstance(in_train, str) or isinstance(in_test, str):
            skipped[name] = in_train if isinstance(in_train, str) else str(in_test)
        else:
            # Without a test table, the first period is the train side.
            periods = in_test[1:] if test is None else in_test
            counted.append(ColumnCounts(column, in_train[0], periods))
    if not counted:
        raise nothing_left("no column is left to validate", skipped)
    # Unseen levels are a shift only beyond the share that rare train levels foretell.
    singletons = train_side.singletons([c.name for c in counted if c.has_unseen_levels])
    counted = [column.with_singletons(singletons.get(column.name)) for column in counted]
    return Validation(counted, skipped, train_side, counter, has_test=test is not None)


def _split_bins(
    bins: Any, options: Mapping[str, Any]
) -> tuple[Mapping[str, Bins] | None, dict[str, Any]]:
    """Return any fitted bins in `bins=`, and the keywords, which keep their task and event."""
    if isinstance(bins, Screening):
        prefitted, task, event = {name: bins[name].bins for name in bins}, bins.task, bins.event
    elif hasattr(type(bins), "bins_"):
        prefitted, task, event = bins.bins_, bins.task_, bins.event_
    else:
        return None, {**options, "bins": bins}
    for option in options.keys() & {*ColumnKeywords.__annotations__, "per_column"}:
        raise OptionError(f"{option}= shapes new bins, but those of bins= are fitted; drop one")
    overrules_task = options.keys() & {"task", "target_bins"}
    return prefitted, ({} if overrules_task else {"task": task, "event": event}) | dict(options)
