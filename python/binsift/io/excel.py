"""A spreadsheet as CSV, so that its titles, missing values and types follow the rules for text."""

import csv
import datetime as dt
import io
from typing import Any

from binsift.errors import DataError, OptionError, read_option, suggest
from binsift.io.data_file import DataFile
from binsift.optional import needs


def as_csv(file: DataFile, sheet_name: str | None) -> DataFile:
    """Return a sheet as CSV in memory; by default the only one that holds more than notes."""
    has_merges = file.suffix != ".ods"
    sheet = _load_sheet(file, sheet_name, has_merges=has_merges)
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged with those below it holds their value too.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        if left == right and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_value, row) for row in rows)
    return file.with_content(text.getvalue().encode())


def _load_sheet(file: DataFile, name: str | None, *, has_merges: bool) -> Any:
    calamine = needs("python_calamine", "reading an Excel file")
    try:
        with calamine.CalamineWorkbook.from_object(file.local()) as book:
            names = book.sheet_names
            if name is not None and name not in names:
                hint = suggest(name, names) or f"; it has {', '.join(map(repr, names))}"
                raise OptionError(f"{file.subject} has no sheet {name!r}{hint}")
            names = names if name is None else [name]
            sheets = [book.get_sheet_by_name(n, load_merged_cells=has_merges) for n in names]
    except calamine.CalamineError as error:
        raise DataError(f"cannot read {file.subject} as a spreadsheet: {error}") from None
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.width > 1 and sheet.height > 1] or filled
    if len(tables) > 1:
        pick = read_option("sheet", *(sheet.name for sheet in tables[:10]))
        raise DataError(f"{file.subject} has tables on {len(tables)} sheets; pick one with {pick}")
    if not tables:
        raise DataError(f"{file.subject} is empty" if name is None else f"sheet {name!r} is empty")
    return tables[0]


def _csv_value(cell: object) -> object:
    """Return `cell` in a form that the rules for text read back exactly."""
    if isinstance(cell, dt.timedelta):
        # Without its days, it would be a time of day.
        return f"{cell.days} days, {cell % dt.timedelta(1)}"
    if type(cell) is not float:
        return cell
    # A sheet's whole numbers are floats too.
    if cell.is_integer() and abs(cell) <= 2**53:
        return int(cell)
    # Three decimals would look like a group of thousands.
    return f"{cell}0" if (text := repr(cell))[-4:-3] == "." and "e" not in text else text
