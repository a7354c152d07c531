"""A sheet as comma-separated text, so that titles, marks and types follow the same rules."""

import csv
import datetime as dt
import io

from binsift.errors import DataError, OptionError, suggest
from binsift.io.dialect import option
from binsift.io.location import Source
from binsift.optional import needs


def as_text(source: Source, sheet: str | None) -> bytes:
    """By default, of the only sheet that holds more than notes. Numbers keep every digit."""
    calamine = needs("python_calamine", "reading an Excel file")
    try:
        with calamine.CalamineWorkbook.from_object(source.local()) as book:
            names = book.sheet_names
            if sheet is not None and sheet not in names:
                hint = suggest(sheet, names) or f"; it has {', '.join(map(repr, names))}"
                raise OptionError(f"{source.what} has no sheet {sheet!r}{hint}")
            merges = source.suffix != ".ods"
            asked = names if sheet is None else [sheet]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in asked]
    except calamine.CalamineError as error:
        raise DataError(f"cannot read {source.what} as a spreadsheet: {error}") from None
    filled = [each for each in sheets if each.height]
    tables = [each for each in filled if each.width > 1 and each.height > 1] or filled
    if len(tables) > 1:
        pick = option("sheet", *(each.name for each in tables[:10]))
        raise DataError(f"{source.what} has tables on {len(tables)} sheets; pick one with {pick}")
    if not tables:
        raise DataError(f"{source.what} is empty" if sheet is None else f"sheet {sheet!r} is empty")
    rows, text = tables[0].to_python(skip_empty_area=False), io.StringIO()
    # A cell that is merged with those below it holds their value too.
    for (top, left), (bottom, right) in tables[0].merged_cell_ranges if merges else ():
        if left == right and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    csv.writer(text).writerows(map(_as_shown, row) for row in rows)
    return text.getvalue().encode()


def _as_shown(cell: object) -> object:
    """A sheet's whole numbers are floats too. Three decimals would look like a group of digits."""
    if isinstance(cell, dt.timedelta):
        # Without its days, it would be a time of day.
        return f"{cell.days} days, {cell % dt.timedelta(1)}"
    if type(cell) is not float:
        return cell
    if cell.is_integer() and abs(cell) <= 2**53:
        return int(cell)
    return f"{cell}0" if (text := repr(cell))[-4:-3] == "." and "e" not in text else text
