"""Bins as one SQL SELECT, with a CASE for each output column."""

from collections.abc import Iterable, Sequence

from binsift.binning.bins import Output
from binsift.errors import DataError, OptionError, UnsupportedTypeError
from binsift.input import forms
from binsift.production.export.sql_dialects import DIALECTS, SqlDialect
from binsift.production.export.sql_values import ColumnWriter


def select(
    table: str | Sequence[str],
    dialect: str,
    kept: Sequence[str],
    outputs: Sequence[Output],
    total: str | None,
    *,
    refuse: bool,
) -> str:
    """Return a SELECT of the `kept` columns, the `outputs` and their sum under the name `total`.

    With `refuse`, a value that was not met in fitting gives NULL.
    """
    forms.check_choice("dialect", dialect, list(DIALECTS))
    engine = DIALECTS[dialect]()
    if not isinstance(table, Iterable):
        raise UnsupportedTypeError(f"table must be a name or a list of its parts, not {table!r}")
    parts = table.split(".") if isinstance(table, str) else list(table)
    if not (1 <= len(parts) <= 3 and all(isinstance(part, str) and part for part in parts)):
        raise OptionError(f"table must be a name of up to three parts, not {table!r}")
    _refuse_clashes([*kept, *(output.name for output in outputs), *filter(None, [total])])
    path = [engine.identifier(part, "table") for part in parts]

    def qualified(name: str) -> str:
        # Without its table, an unknown name is a string to SQLite, and a known one is the output
        # of that name to ClickHouse.
        return f"{path[-1]}.{engine.identifier(name)}"

    cases = {}
    for output in outputs:
        source = qualified(output.bins.mapping.source(output.bins.feature))
        cases[output.name] = _case(output, source, engine, refuse=refuse)
    if total is not None:
        cases[total] = " + ".join(cases.values())
    selected = [
        *map(qualified, kept),
        *(f"{case} AS {engine.identifier(name)}" for name, case in cases.items()),
    ]
    return "SELECT\n  " + ",\n  ".join(selected) + "\nFROM " + ".".join(path)


def _refuse_clashes(names: Sequence[str]) -> None:
    """Refuse output columns whose `names` differ only in case, or none at all."""
    if not names:
        raise DataError("no column is selected, so there is nothing for SQL to compute")
    seen: dict[str, str] = {}
    for name in names:
        if name.lower() in seen:
            raise DataError(
                f"SQL cannot tell the output columns {seen[name.lower()]!r} and {name!r} apart"
            )
        seen[name.lower()] = name


def _case(output: Output, column: str, dialect: SqlDialect, *, refuse: bool) -> str:
    """Return the CASE that computes `output` from the quoted `column`."""
    writer = ColumnWriter(output.bins.feature, column, output.bins.mapping, dialect)
    mapping, refused = writer.mapping, output.unseen if refuse else []

    def result(number: int) -> str:
        return "NULL" if number in refused else writer.constant(output.values[number])

    branches = [(writer.is_missing(), mapping.of_missing)]
    for number, levels in mapping.members():
        branches += [(test, number) for test in writer.is_among(levels)]
    for number, cut in enumerate(mapping.cuts or ()):
        branches += [(test, number) for test in writer.is_at_most(cut)]
    lines = [f"WHEN {test} THEN {result(number)}" for test, number in branches]
    lines.append(f"ELSE {result(mapping.size - 1 if mapping.is_cut else mapping.of_unlisted)}")
    return "CASE\n    " + "\n    ".join(lines) + "\n  END"
