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
from binsift.io.data_file import DataFile
from binsift.io.formats import Format
from binsift.optional import needs

# The functions of pyreadstat that are not named after their suffix.
_READERS = {".xpt": "read_xport", ".zsav": "read_sav"}
_DAY_SECONDS = 86_400
# The most codes without a label in a column of labelled levels.
_MAX_UNLABELLED = 5
_SAS_EPOCH, _SPSS_EPOCH = dt.date(1960, 1, 1), dt.date(1582, 10, 14)

type _Converter = Callable[[pl.Series], pl.Series]


def _times(epoch: dt.date, seconds: float) -> _Converter:
    """Return a converter to times from counts since `epoch`, in steps of `seconds`."""
    shift = (epoch - dt.date(1970, 1, 1)).days * _DAY_SECONDS / seconds
    return lambda counts: _microseconds((counts + shift) * seconds).cast(pl.Datetime("us"))


def _dates(epoch: dt.date, seconds: float) -> _Converter:
    return lambda counts: _times(epoch, seconds)(counts).dt.date()


def _periods(per_year: int, step: str, size: int = 1) -> _Converter:
    """Return a converter from Stata's weeks, months and so on since 1960 to their first days."""

    def convert(counts: pl.Series) -> pl.Series:
        count = pl.lit(counts).cast(pl.Int64)
        offset = (count % per_year * size).cast(pl.String) + step
        return pl.select(pl.date(1960 + count // per_year, 1, 1).dt.offset_by(offset)).to_series()

    return convert


def _clock(seconds: pl.Series) -> pl.Series:
    """Return `seconds` as times of day, or as durations if some lie beyond one day."""
    ticks, is_in_day = _microseconds(seconds), seconds.is_between(0, _DAY_SECONDS, "left").all()
    return (ticks * 1000).cast(pl.Time) if is_in_day else ticks.cast(pl.Duration("us"))


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds * 1e6).round().cast(pl.Int64)


# The start of a column's display format, and what its numbers then mean. The first match counts.
# pyreadstat knows only a few of these, and leaves the others as numbers.
_CONVERTERS: dict[Format, dict[str, _Converter]] = {
    "Stata": {
        "%-?t[cC]": _times(_SAS_EPOCH, 0.001),
        "%-?t?d": _dates(_SAS_EPOCH, _DAY_SECONDS),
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
        r"|WORDDAT[EX]|JULIAN|(B|E|IS)8601DA)[\d.]*$": _dates(_SAS_EPOCH, _DAY_SECONDS),
        r"(TIME(AMPM)?|HHMM|MMSS|TOD|(B|E|IS)8601TM)[\d.]*$": _clock,
    },
    "SPSS": {
        "DATETIME|YMDHMS": _times(_SPSS_EPOCH, 1),
        "[AEJS]?DATE|MOYR|QYR|WKYR": _dates(_SPSS_EPOCH, 1),
        "[DM]?TIME": _clock,
    },
}


def read(file: DataFile, kind: Format, encoding: str | None) -> pl.DataFrame:
    """Return the table in `file`. Codes that it declares as missing are null, as is empty text."""
    pyreadstat = needs("pyreadstat", f"reading {kind} files")
    reader = getattr(pyreadstat, _READERS.get(file.suffix, f"read_{file.suffix[1:]}"))
    keywords = {"encoding": encoding} if encoding else {}
    local = (file.with_content(file.content()) if file.is_gzipped else file).local()
    try:
        frame, meta = reader(
            local, output_format="polars", disable_datetime_conversion=True, **keywords
        )
        labels = meta.variable_value_labels
        if file.suffix == ".sas7bdat" and (catalog := _catalog(file)):
            _, catalog_meta = pyreadstat.read_sas7bcat(catalog, output_format="dict", **keywords)
            label_sets = catalog_meta.value_labels
            labels = {name: label_sets.get(key, {}) for name, key in meta.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(f"cannot read {file.subject} as {kind} data: {error}") from None

    def converted(column: pl.Series) -> pl.Series:
        name, values = column.name, column.alias("")
        if values.dtype == pl.String:
            values = values.replace("", None)
        elif values.dtype.is_numeric():
            for display_format, convert in _CONVERTERS[kind].items():
                if re.match(display_format, meta.original_variable_types.get(name) or ""):
                    return convert(values.cast(pl.Float64))
            values = _as_integers(values)
        return _labelled(values, labels.get(name, {}), meta.variable_measure.get(name))

    return pl.DataFrame({column.name: converted(column) for column in frame})


def _catalog(file: DataFile) -> Path | None:
    """Return the catalog beside a SAS file, where its value labels are kept, if there is one."""
    path = Path(file.name)
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, beside), None) if isinstance(file.data, str) else None


def _as_integers(values: pl.Series) -> pl.Series:
    """Return `values` as integers if they are all whole. SAS and SPSS store those as floats."""
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.cast(values.dtype).equals(values) else values


def _labelled(values: pl.Series, labels: Mapping[Any, str], measure: str | None) -> pl.Series:
    """Return the labels of `values` as levels in the order of their codes, if most rows have one.

    A number with labels for only some values, such as the ends of a scale, stays a number.
    """
    is_text = values.dtype == pl.String
    codes = sorted(code for code in labels if isinstance(code, str) == is_text)
    if not codes:
        return values
    typed_codes = pl.Series(codes, strict=False).cast(values.dtype, strict=False)
    unlabelled = values.filter(~values.is_in(typed_codes.implode()))
    extras = unlabelled.unique().head(_MAX_UNLABELLED + 1).to_list()
    is_scale = len(codes) == 2 and not is_text and any(codes[0] < v < codes[1] for v in extras)
    if is_scale or len(extras) > _MAX_UNLABELLED or 2 * len(unlabelled) >= max(1, values.count()):
        return values
    code_text: Callable[[Any], str] = str if is_text else casting.code_text
    labels = {**labels, **{code: code_text(code) for code in extras}}
    codes = sorted([*codes, *extras])
    uses = Counter(labels[code] for code in codes)
    levels = [labels[c] if uses[labels[c]] == 1 else f"{labels[c]} ({code_text(c)})" for c in codes]
    dtype = pl.String() if is_text or measure == "nominal" else pl.Enum(levels)
    return values.replace_strict(pl.Series(codes, strict=False), levels, return_dtype=dtype)
