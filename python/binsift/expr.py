"""Polars expressions that fit bins in each group of a query.

They work in `select`, `with_columns`, `group_by().agg` and `over`, eager and lazy. `x` and `y` are
column names or expressions, and the result is named as `x`. A group with a constant target, too few
rows or constraints that cannot hold gives null. docs/pipelines.md has the rules for the task and
the event.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack, get_args

import polars as pl

from binsift.analyses.windows import Windows
from binsift.binning.bins import OutputKind
from binsift.errors import OptionError, UnsupportedTypeError
from binsift.input.forms import check_choice
from binsift.input.options import Keywords, Options
from binsift.mapping import expression

__all__ = ["bin", "cuts", "score"]


class _Keywords(Keywords, total=False):
    # False takes the rows to be independent. An expression sees no other column to be the unit.
    unit: Literal[False] | None


def score(x: str | pl.Expr, y: str | pl.Expr, **options: Unpack[_Keywords]) -> pl.Expr:
    """The score of the best bins of `x` against `y`: one Float64 for each group."""
    return _fit(x, y, options, Windows.scores, pl.Float64())


def cuts(x: str | pl.Expr, y: str | pl.Expr, **options: Unpack[_Keywords]) -> pl.Expr:
    """The inner cuts of those bins: a list for each group, of the type of `x`; null for levels."""
    return _fit(x, y, options, Windows.cuts, pl.self_dtype())


def bin(
    x: str | pl.Expr, y: str | pl.Expr, output: OutputKind = "label", **options: Unpack[_Keywords]
) -> pl.Expr:
    """Each row's bin, as its "label" (String), "index" (UInt32), "woe" or "mean" (Float64)."""
    check_choice("output", output, get_args(OutputKind.__value__))
    dtype = {"label": pl.String(), "index": pl.UInt32()}.get(output, pl.Float64())
    read = partial(Windows.binned, kind=output, dtype=dtype)
    return _fit(x, y, options, read, pl.List(dtype), output).explode(empty_as_null=False)


def _expr(source: object, role: str) -> pl.Expr:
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
    read: Callable[[Windows], pl.Series],
    dtype: pl.DataType | pl.DataTypeExpr,
    output: OutputKind | None = None,
) -> pl.Expr:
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
    given = {"weights": options.weights, "frequency": options.frequency}
    roles = {"target": _expr(y, "y")} | {k: _expr(v, k) for k, v in given.items() if v is not None}
    options = replace(options, weights=None, frequency=None)
    # As lists, many groups arrive in one call, and are fitted side by side.
    lists = [each.implode() for each in (_expr(x, "x"), *roles.values())]
    function = partial(_evaluate, list(roles), options, output, read)
    return pl.map_batches(lists, function, dtype, is_elementwise=True)


def _evaluate(
    roles: Sequence[str],
    options: Options,
    output: OutputKind | None,
    read: Callable[[Windows], pl.Series],
    lists: Sequence[pl.Series],
) -> pl.Series:
    return read(Windows.of(lists[0], dict(zip(roles, lists[1:], strict=True)), options, output))
