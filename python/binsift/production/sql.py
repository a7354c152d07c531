"""Bins as one SQL SELECT. Names and levels reach it only as nodes of sqlglot's syntax tree."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from binsift.engine.rule import Rule
from binsift.errors import DataError, OptionError, needs
from binsift.results.bins import Output

if TYPE_CHECKING:
    from binsift.production.sql_values import Writer


def select(
    table: str | Sequence[str],
    dialect: str,
    kept: Sequence[str],
    outputs: Sequence[Output],
    total: str | None,
    *,
    refuse: bool,
) -> str:
    """The `kept` columns, the `outputs` and their `total`. With `refuse`, the unseen is NULL."""
    sqlglot = needs("sqlglot", "sql", "to_sql")
    from binsift.production.sql_values import Writer, date_part

    exp = sqlglot.exp
    try:
        engine = sqlglot.Dialect.get_or_raise(dialect)
    except ValueError as error:
        raise OptionError(f"dialect={dialect!r}: {error}") from None
    parts = table.split(".") if isinstance(table, str) else list(table)
    if not (1 <= len(parts) <= 3 and all(isinstance(part, str) and part for part in parts)):
        raise OptionError(f"table must be a name of up to three parts, not {table!r}")
    _refuse_clashes([*kept, *(output.name for output in outputs), *filter(None, [total])])

    def column(name: str) -> Any:
        # SQLite reads a quoted name that it does not know as a string, unless it has a table.
        return exp.column(name, table=parts[-1], quoted=True)

    cases = {}
    for output in outputs:
        feature = output.bins.feature
        rule, kind = output.bins._rule, type(engine).__name__.lower()
        values = column(rule.source(feature))
        if rule.part:
            values, rule = date_part(values, rule, kind)
        cases[output.name] = _case(output, rule, Writer(feature, values, rule, kind), refuse=refuse)
    if total is not None:
        cases[total] = reduce(
            lambda a, b: exp.Add(this=a, expression=b), (c.copy() for c in cases.values())
        )
    selected = [
        *map(column, kept),
        *(exp.alias_(c, n, quoted=True, copy=False) for n, c in cases.items()),
    ]
    query = exp.select(*selected, copy=False).from_(
        exp.table_(*reversed(parts), quoted=True), copy=False
    )
    text: str = query.sql(dialect=engine, pretty=True, copy=False)
    return text


def _refuse_clashes(names: Sequence[str]) -> None:
    if not names:
        raise DataError("no column is selected, so there is nothing for SQL to compute")
    seen: dict[str, str] = {}
    for name in names:
        if name.lower() in seen:
            raise DataError(
                f"SQL cannot tell the output columns {seen[name.lower()]!r} and {name!r} apart"
            )
        seen[name.lower()] = name


def _case(output: Output, rule: Rule, writer: Writer, *, refuse: bool) -> Any:
    from sqlglot import exp

    refused = output.unseen if refuse else []

    def value(number: int) -> Any:
        return exp.null() if number in refused else writer.constant(output.values[number])

    branches = [(writer.is_missing(), rule.of_missing)]
    branches += [(writer.is_among(levels), number) for number, levels in rule.members() if levels]
    branches += [(writer.is_at_most(cut), number) for number, cut in enumerate(rule.cuts or ())]
    ifs = [exp.If(this=test, true=value(number)) for test, number in branches]
    return exp.Case(ifs=ifs, default=value(rule.size - 1 if rule.is_cut else rule.of_unlisted))
