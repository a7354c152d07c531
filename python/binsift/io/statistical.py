"""SAS, Stata and SPSS files, with their dates, value labels and missing codes."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from binsift.errors import DataError
from binsift.input import casting
from binsift.io.formats import Format
from binsift.io.location import Source
from binsift.optional import needs

_READERS = {".xpt": "read_xport", ".zsav": "read_sav"}
_DAY = 86_400
# A column of labelled levels may have so many codes without a label.
_STRAYS = 5
_SAS_EPOCH, _SPSS_EPOCH = dt.date(1960, 1, 1), dt.date(1582, 10, 14)


def _times(epoch: dt.date, seconds: float) -> Callable[[pl.Series], pl.Series]:
    """Reads counts since `epoch`, of so many `seconds` each."""
    shift = (epoch - dt.date(1970, 1, 1)).days * _DAY / seconds
    return lambda counts: _microseconds((counts + shift) * seconds).cast(pl.Datetime("us"))


def _dates(epoch: dt.date, seconds: float) -> Callable[[pl.Series], pl.Series]:
    return lambda counts: _times(epoch, seconds)(counts).dt.date()


def _periods(in_a_year: int, step: str, size: int = 1) -> Callable[[pl.Series], pl.Series]:
    """Reads Stata's counts of weeks, months and so on since 1960, as their first days."""

    def read(counts: pl.Series) -> pl.Series:
        count = pl.lit(counts).cast(pl.Int64)
        offset = (count % in_a_year * size).cast(pl.String) + step
        return pl.select(pl.date(1960 + count // in_a_year, 1, 1).dt.offset_by(offset)).to_series()

    return read


def _clock(seconds: pl.Series) -> pl.Series:
    """Times of day, unless some lie beyond one day."""
    ticks, is_in_day = _microseconds(seconds), seconds.is_between(0, _DAY, "left").all()
    return (ticks * 1000).cast(pl.Time) if is_in_day else ticks.cast(pl.Duration("us"))


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds * 1e6).round().cast(pl.Int64)


# The start of a column's display format, and what its numbers then mean. The first match counts.
# pyreadstat knows only a few of these, and leaves the others as numbers.
_TEMPORAL: dict[Format, dict[str, Callable[[pl.Series], pl.Series]]] = {
    "Stata": {
        "%-?t[cC]": _times(_SAS_EPOCH, 0.001),
        "%-?t?d": _dates(_SAS_EPOCH, _DAY),
        "%-?tw": _periods(52, "w"),
        "%-?tm": _periods(12, "mo"),
        "%-?tq": _periods(4, "q"),
        "%-?th": _periods(2, "q", 2),
    },
    "SAS": {
        "DATETIME|DATEAMPM|MDYAMPM|NLDATM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601D[NTZ]": (
            _times(_SAS_EPOCH, 1)
        ),
        r"((NL)?DATE|DDMMYY.?|MMDDYY.?|YYMM(DD)?.?|MMYY.?|MONYY|YYMON|YYQR?.?|WEEKDAT[EX]"
        r"|WORDDAT[EX]|JULIAN|(B|E|IS)8601DA)[\d.]*$": _dates(_SAS_EPOCH, _DAY),
        r"(TIME(AMPM)?|HHMM|MMSS|TOD|(B|E|IS)8601TM)[\d.]*$": _clock,
    },
    "SPSS": {
        "DATETIME|YMDHMS": _times(_SPSS_EPOCH, 1),
        "[AEJS]?DATE|MOYR|QYR|WKYR": _dates(_SPSS_EPOCH, 1),
        "[DM]?TIME": _clock,
    },
}


def read(source: Source, kind: Format, encoding: str | None) -> pl.DataFrame:
    """The table. Codes that the file declares as missing are missing, and so is empty text."""
    library = needs("pyreadstat", f"reading {kind} files")
    reader = getattr(library, _READERS.get(source.suffix, f"read_{source.suffix[1:]}"))
    told = {"encoding": encoding} if encoding else {}
    stored = (source.holding(source.content()) if source.is_packed else source).local()
    try:
        frame, meta = reader(
            stored, output_format="polars", disable_datetime_conversion=True, **told
        )
        labels = meta.variable_value_labels
        if source.suffix == ".sas7bdat" and (catalog := _catalog(source)):
            sets = library.read_sas7bcat(catalog, output_format="dict", **told)[1].value_labels
            labels = {name: sets.get(own, {}) for name, own in meta.variable_to_label.items()}
    except (library.ReadstatError, library.PyreadstatError, UnicodeError) as error:
        raise DataError(f"cannot read {source.what} as {kind} data: {error}") from None

    def converted(values: pl.Series) -> pl.Series:
        name, values = values.name, values.alias("")
        form = meta.original_variable_types.get(name) or ""
        if values.dtype == pl.String:
            values = values.replace("", None)
        elif values.dtype.is_numeric():
            for start, convert in _TEMPORAL[kind].items():
                if re.match(start, form):
                    return convert(values.cast(pl.Float64))
            values = _whole(values)
        return _labelled(values, labels.get(name, {}), meta.variable_measure.get(name))

    return pl.DataFrame({column.name: converted(column) for column in frame})


def _catalog(source: Source) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    path = Path(source.name)
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, beside), None) if isinstance(source.data, str) else None


def _whole(values: pl.Series) -> pl.Series:
    """SAS and SPSS store integers as floats."""
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.cast(values.dtype).equals(values) else values


def _labelled(values: pl.Series, labels: Mapping[Any, str], measure: str | None) -> pl.Series:
    """Levels in the order of their codes, if most rows have a label.

    A number with labels for only some values, such as the ends of a scale, stays a number.
    """
    is_text = values.dtype == pl.String
    codes = sorted(code for code in labels if isinstance(code, str) == is_text)
    if not codes:
        return values
    known = pl.Series(codes, strict=False).cast(values.dtype, strict=False)
    unlabelled = values.filter(~values.is_in(known.implode()))
    strays = unlabelled.unique().head(_STRAYS + 1).to_list()
    is_scale = len(codes) == 2 and not is_text and any(codes[0] < v < codes[1] for v in strays)
    if is_scale or len(strays) > _STRAYS or 2 * len(unlabelled) >= max(1, values.count()):
        return values
    labels = {**labels, **{code: code if is_text else casting.code_text(code) for code in strays}}
    codes = sorted([*codes, *strays])
    uses = Counter(labels[code] for code in codes)
    names = [
        f"{labels[code]} ({code if is_text else casting.code_text(code)})"
        if uses[labels[code]] > 1
        else labels[code]
        for code in codes
    ]
    dtype = pl.String() if is_text or measure == "nominal" else pl.Enum(names)
    return values.replace_strict(pl.Series(codes, strict=False), names, return_dtype=dtype)
