"""Polars expressions that fit bins in each group of a query.

They work in `select`, `with_columns`, `group_by().agg` and `over`, eager and lazy. `x` and `y` are
column names or expressions, and the result is named as `x`. A group with a constant target, too few
rows or constraints that cannot hold gives null.

An expression may see one group at a time, so the task and the event go by the target's type:

- Booleans are classes, and True is the event.
- Text is classes. The event is "yes", "Y", "true" or "bad" against its opposite.
- Integers are classes, and 1 is the event against 0. More than 10 values need `task=`.
- Floats are continuous, unless `task=`, `event=` or `output="woe"` makes them classes.

Any other event must be named with `event=`, if it matters: for the outputs "woe" and "mean", for
`min_events`, and for a `monotonic` with a direction.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack, get_args

import polars as pl

from binsift.analyses.windows import Windows
from binsift.binning.bins import OutputKind
from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input.docstrings import documented
from binsift.input.forms import check_choice
from binsift.input.options import Keywords, Options
from binsift.mapping import expression

__all__ = ["bin", "cuts", "score"]


class _Keywords(Keywords, total=False):
    # False takes the rows to be independent. An expression sees no other column to be the unit.
    unit: Literal[False] | None


@documented(Keywords)
def score(x: str | pl.Expr, y: str | pl.Expr, **options: Unpack[_Keywords]) -> pl.Expr:
    """Score the best bins of `x` against `y` in each group, as `binsift.screen` does.

    `weights` and `frequency` must be names or expressions, `target_bins` must be a list of cuts,
    and `date_parts` is refused. `help(binsift.expr)` says how the task and the event are chosen.

    Args:
        x: The column to bin, as a name, an expression or a selector.
        y: The target, as a name or an expression.
        {**options}
            unit=None: False takes the rows to be independent. None allows for any dependence
                that the values of `x` show.

    Returns:
        An expression named as `x`, with a Float64 for each group. Lower is better. It is null for a
        group whose target is constant, whose rows are too few, or whose constraints cannot hold.

    Raises:
        OptionError: An option is not allowed. One that does not suit the target is refused only
            when the query runs.
        UnsupportedTypeError: `x`, `y` or a weight is neither a name nor an expression.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> scores = loans.group_by("channel").agg(bs.expr.score("debt_ratio", "defaulted").round())
        >>> scores.sort("channel").rows()
        [('branch', -19.0), ('online', -20.0)]
    """
    return _fit(x, y, options, Windows.scores, pl.Float64())


@documented(Keywords)
def cuts(x: str | pl.Expr, y: str | pl.Expr, **options: Unpack[_Keywords]) -> pl.Expr:
    """Find the inner cuts of the best bins of `x` against `y` in each group.

    `weights` and `frequency` must be names or expressions, `target_bins` must be a list of cuts,
    and `date_parts` is refused. `help(binsift.expr)` says how the task and the event are chosen.

    Args:
        x: The column to bin, as a name, an expression or a selector.
        y: The target, as a name or an expression.
        {**options}
            unit=None: False takes the rows to be independent. None allows for any dependence
                that the values of `x` show.

    Returns:
        An expression named as `x`, with a list of the type of `x` for each group. It is null for
        levels, and for a group whose target is constant, whose rows are too few, or whose
        constraints cannot hold.

    Raises:
        OptionError: An option is not allowed. One that does not suit the target is refused only
            when the query runs.
        UnsupportedTypeError: `x`, `y` or a weight is neither a name nor an expression.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> loans.select(bs.expr.cuts("debt_ratio", "defaulted")).rows()
        [([0.447],)]
    """
    return _fit(x, y, options, Windows.cuts, pl.self_dtype())


@documented(Keywords)
def bin(
    x: str | pl.Expr, y: str | pl.Expr, output: OutputKind = "label", **options: Unpack[_Keywords]
) -> pl.Expr:
    """Replace each value of `x` by its bin among the best bins against `y` in its group.

    The bins are fitted on the very rows that they are applied to. For other rows, or for a model's
    features, use a `Binner`.

    `weights` and `frequency` must be names or expressions, `target_bins` must be a list of cuts,
    and `date_parts` is refused. `help(binsift.expr)` says how the task and the event are chosen.

    Args:
        x: The column to bin, as a name, an expression or a selector.
        y: The target, as a name or an expression.
        output: What stands for a bin: its "label" (String), its "index" (UInt32), its "woe" or its
            "mean" (Float64). The mean of two classes is the event rate.
        {**options}
            unit=None: False takes the rows to be independent. None allows for any dependence
                that the values of `x` show.

    Returns:
        An expression named as `x`, with a value for each row. It is null in a group whose target
        is constant, whose rows are too few, or whose constraints cannot hold.

    Raises:
        OptionError: An option is not allowed. One that does not suit the target is refused only
            when the query runs.
        UnsupportedTypeError: `x`, `y` or a weight is neither a name nor an expression.

    Example:
        >>> import binsift as bs
        >>> loans = bs.datasets.loans(2000)
        >>> binned = loans.select(bs.expr.bin("debt_ratio", "defaulted").over("channel"))
        >>> binned["debt_ratio"].head(3).to_list()
        ['(-inf, 0.45]', '(-inf, 0.43]', '(-inf, 0.45]']
    """
    check_choice("output", output, get_args(OutputKind.__value__))
    dtype = {"label": pl.String(), "index": pl.UInt32()}.get(output, pl.Float64())
    extract = partial(Windows.binned, kind=output, dtype=dtype)
    return _fit(x, y, options, extract, pl.List(dtype), output).explode(empty_as_null=False)


def _as_expr(source: object, role: str) -> pl.Expr:
    if not isinstance(source, str | pl.Expr):
        raise UnsupportedTypeError(
            f"in an expression, {role} must be a column name or an expression, not "
            f"{type(source).__name__}"
        )
    return expression.column(source) if isinstance(source, str) else source


def _fit(
    x: object,
    y: object,
    keywords: Mapping[str, Any],
    extract: Callable[[Windows], pl.Series],
    dtype: pl.DataType | pl.DataTypeExpr,
    output: OutputKind | None = None,
) -> pl.Expr:
    """Return an expression that fits each group, and gives the `dtype` that `extract` takes out."""
    unit, keywords = keywords.get("unit"), {k: v for k, v in keywords.items() if k != "unit"}
    if not (unit is None or unit is False):
        raise OptionError("an expression sees only x and y, so unit= can only be False; see screen")
    options = replace(Options.parse(keywords), infer_clusters=unit is None)
    if options.date_parts:
        raise OptionError("an expression scores one column; drop date_parts=, and use x.dt.month()")
    if not isinstance(options.target_bins, list | None):
        raise OptionError(
            "in an expression, target_bins= must be a list of cuts: others would differ by group"
        )
    roles = {"target": _as_expr(y, "y")}
    roles |= {role: _as_expr(source, role) for role, source in options.weighting_sources().items()}
    options = replace(options, weights=None, frequency=None)
    # As lists, many groups arrive in one call, and are fitted side by side.
    lists = [source.implode() for source in (_as_expr(x, "x"), *roles.values())]
    function = partial(_evaluate, list(roles), options, output, extract)
    return pl.map_batches(lists, function, dtype, is_elementwise=True)


def _evaluate(
    roles: Sequence[str],
    options: Options,
    output: OutputKind | None,
    extract: Callable[[Windows], pl.Series],
    lists: Sequence[pl.Series],
) -> pl.Series:
    """Fit the groups in `lists`, which are those of `x` and then those of each role."""
    x, *by_role = lists
    return extract(Windows.fit(x, dict(zip(roles, by_role, strict=True)), options, output))
