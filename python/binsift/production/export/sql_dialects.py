"""How each SQL engine spells names, literals and the parts of dates, and what it cannot hold.

The strings here are templates for `str.format`. Users' names and levels enter them only as
arguments, after `identifier` or `string` has quoted them.
"""

import math
import re
import sys
from collections.abc import Mapping
from fractions import Fraction
from typing import ClassVar, Literal

from binsift.errors import DataError
from binsift.optional import needs

type Kind = Literal[
    "float",
    "decimal",
    "boolean",
    "text",
    "date",
    "time",
    "duration",
    "datetime",
    "datetime_ns",
    "zoned",
    "zoned_ns",
]
type Templates = Mapping[Kind, str]
# The first and the last second, counted from 1970 or from zero, and the same in words.
type TimeRanges = Mapping[Kind, tuple[int, int, str]]
# A regular expression for what is refused, and why.
type Refusals = Mapping[str, str]

_CALENDAR = (-62_135_596_800, 253_402_300_799, "dates must lie in the years 1 to 9999")
_NO_NUL = {"\0": "SQL text has no NUL character"}
_BASIC_LITERALS: Templates = {"float": "{}", "decimal": "{}", "boolean": "{}", "text": "{}"}


class Dialect:
    """Standard SQL. Each engine's subclass states where it differs."""

    # The value of `dialect=`, which is sqlglot's name too, and the engine's name in messages.
    key: ClassVar[str]
    name: ClassVar[str]

    # A literal of each kind, from its text. A column of any other kind is refused. A decimal
    # also has its `scale`, a Boolean its `bit`, and a time its count of `us` and of `ns`.
    literals: ClassVar[Templates] = {
        **_BASIC_LITERALS,
        "date": "DATE '{}'",
        "time": "TIME '{}'",
        "datetime": "TIMESTAMP '{}'",
        "zoned": "TIMESTAMP '{} +00:00'",
    }
    # An integer of 64 bits or more.
    big_integer: ClassVar[str] = "{}"
    # What those literals are compared with, if not with the column itself.
    readers: ClassVar[Templates] = {}
    # The reader for levels that end in a blank, if the usual one strips the padding of a CHAR(n).
    padded_text: ClassVar[str | None] = None
    # The kinds of time whose reader gives ISO text, with any number of decimals.
    compared_as_text: ClassVar[tuple[Kind, ...]] = ()
    # The kind, of nanoseconds, that takes over when a cut or level is finer than `resolution`.
    finer_kinds: ClassVar[Mapping[Kind, Kind]] = {}

    # Both are None if the engine's doubles are always finite.
    is_nan: ClassVar[str | None] = None
    infinity: ClassVar[str | None] = None

    # The weekday is 1 on Monday and 7 on Sunday.
    weekday: ClassVar[str] = "EXTRACT(ISODOW FROM {})"
    month: ClassVar[str] = "EXTRACT(MONTH FROM {})"
    hour: ClassVar[str] = "EXTRACT(HOUR FROM {})"
    # A zoned column by the clock of any `zone`; or failing that, by the clock of UTC.
    in_zone: ClassVar[str | None] = None
    in_utc: ClassVar[str | None] = None

    # The finest step of a time, in nanoseconds.
    resolution: ClassVar[int] = 1000
    time_ranges: ClassVar[TimeRanges] = dict.fromkeys(("date", "datetime", "zoned"), _CALENDAR)
    double_range: ClassVar[tuple[float, float]] = (math.ulp(0), sys.float_info.max)
    longest_name: ClassVar[tuple[float, Literal["bytes", "characters"]]] = (math.inf, "bytes")
    # The most items in one IN. This is Oracle's limit, and does no harm elsewhere.
    longest_list: ClassVar[int] = 1000
    bad_names: ClassVar[Refusals] = {**_NO_NUL, r"\A\Z": "it is empty"}
    bad_strings: ClassVar[Refusals] = _NO_NUL

    def __init__(self) -> None:
        sqlglot = needs("sqlglot", "to_sql")
        self._nodes = sqlglot.exp
        self._generator = sqlglot.Dialect.get_or_raise(self.key).generator()

    def identifier(self, name: str, role: str = "column") -> str:
        """Return `name` in quotes. Refuses a name that the engine would reject or change."""
        causes = [cause for pattern, cause in self.bad_names.items() if re.search(pattern, name)]
        limit, unit = self.longest_name
        if len(name.encode() if unit == "bytes" else name) > limit:
            causes.append(f"it is longer than {limit} {unit}")
        if causes:
            raise DataError(f"{self.name} cannot name a {role} {name!r}: {causes[0]}; rename it")
        return str(self._generator.sql(self._nodes.to_identifier(name, quoted=True)))

    def string(self, text: str) -> str:
        """Return `text` as a string literal."""
        return str(self._generator.sql(self._nodes.Literal.string(text)))

    def zone(self, name: str) -> str:
        """Return the literal for the time zone of this IANA `name`."""
        return self.string(name)

    def double_digits(self, value: float) -> str:
        """Return digits that are read as `value`. Without an exponent they would be a decimal."""
        text = repr(value)
        return text if "e" in text else f"{text.removesuffix('.0')}e0"


class DuckDB(Dialect):
    key, name = "duckdb", "DuckDB"
    literals: ClassVar[Templates] = {
        **Dialect.literals,
        "time": "TIME_NS '{}'",
        "duration": "INTERVAL '{us} microseconds'",
        "datetime_ns": "TIMESTAMP_NS '{}'",
        "zoned": "TIMESTAMPTZ '{}+00:00'",
        "zoned_ns": "{ns}",
    }
    # It will not compare its two types of time of day. Version 1 has no zoned nanoseconds.
    readers: ClassVar[Templates] = {"time": "CAST({} AS TIME_NS)", "zoned_ns": "EPOCH_NS({})"}
    finer_kinds: ClassVar[Mapping[Kind, Kind]] = {
        "time": "time",
        "datetime": "datetime_ns",
        "zoned": "zoned_ns",
    }
    is_nan, infinity = "ISNAN(CAST({} AS DOUBLE))", "CAST('Infinity' AS DOUBLE)"
    in_zone = "{} AT TIME ZONE {zone}"
    time_ranges: ClassVar[TimeRanges] = {}


class SQLite(Dialect):
    """Has no types for times, which it keeps as ISO text."""

    key, name = "sqlite", "SQLite"
    compared_as_text = ("date", "time", "datetime", "zoned")
    readers: ClassVar[Templates] = {
        **dict.fromkeys(compared_as_text, "REPLACE({}, 'T', ' ')"),
        "zoned": "RTRIM(REPLACE({}, 'T', ' '), 'Z')",
    }
    infinity = "9e999"
    # From its full text, the last half millisecond of a day would have the next day's weekday.
    weekday = "(CAST(STRFTIME('%w', STRFTIME('%Y-%m-%d', {})) AS INTEGER) + 6) % 7 + 1"
    month = "CAST(STRFTIME('%m', {}) AS INTEGER)"
    hour = "CAST(STRFTIME('%H', {}) AS INTEGER)"
    in_utc = "{}"
    bad_names = _NO_NUL

    def double_digits(self, value: float) -> str:
        # It rounds twice, which goes wrong for digits that lie midway between two doubles.
        error = abs(Fraction(repr(value)) - Fraction(value)) / Fraction(math.ulp(value))
        return f"{value:.18e}" if error > 0.49 else super().double_digits(value)


class PostgreSQL(Dialect):
    key, name = "postgres", "PostgreSQL"
    literals: ClassVar[Templates] = {
        **Dialect.literals,
        # Even with an exponent, bare digits are a NUMERIC.
        "float": "FLOAT8 '{}'",
        "duration": "INTERVAL '{}'",
        "zoned": "TIMESTAMPTZ '{}+00:00'",
    }
    # CITEXT and some collations ignore case, and an enum rejects a level that it lacks.
    readers: ClassVar[Templates] = {"text": 'CAST({} AS TEXT) COLLATE "C"'}
    padded_text = 'CONCAT({}) COLLATE "C"'
    is_nan, infinity = "CAST({} AS FLOAT8) = FLOAT8 'NaN'", "FLOAT8 'Infinity'"
    in_zone = "{} AT TIME ZONE {zone}"
    longest_name = (63, "bytes")

    def string(self, text: str) -> str:
        # In a plain string, what a backslash means depends on a setting.
        return "E" * ("\\" in text) + super().string(text).replace("\\", "\\\\")

    def zone(self, name: str) -> str:
        # Without a colon, these are abbreviations of fixed offsets, which have no summer time.
        return self.string(":" * (name in ("CET", "EET", "MET", "WET")) + name)


class MySQL(Dialect):
    """MySQL 8 or later, and MariaDB."""

    key, name = "mysql", "MySQL"
    literals: ClassVar[Templates] = {
        **Dialect.literals,
        "duration": "TIME '{}'",
        "zoned": "TIMESTAMP '{}'",
    }
    weekday = "WEEKDAY({}) + 1"
    # A TIMESTAMP column is read in the session's zone, and named zones need optional tables.
    # Only a DATETIME can lie beyond the range of UNIX_TIMESTAMP, and is then taken as it stands.
    in_utc = (
        "COALESCE(TIMESTAMP '1970-01-01 00:00:00'"
        " + INTERVAL NULLIF(UNIX_TIMESTAMP({0}), 0) SECOND, {0})"
    )
    # The default collations ignore case and accents, and even utf8mb4_bin trailing blanks.
    readers: ClassVar[Templates] = {
        "text": "CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        "zoned": in_utc,
    }
    time_ranges: ClassVar[TimeRanges] = {
        **Dialect.time_ranges,
        "duration": (-3_020_399, 3_020_398, "a duration is a TIME, which ends at 838:59:59"),
        "zoned": (0, 2**31 - 1, "a zoned time is a TIMESTAMP, which lies in 1970 to 2038"),
    }
    longest_name = (64, "characters")
    bad_names: ClassVar[Refusals] = {
        **Dialect.bad_names,
        r"\A[\0- \x7f]|[\t-\r ]\Z": "it starts or ends with a blank or a control character",
        "[\U00010000-\U0010ffff]": "it has a character beyond U+FFFF",
    }

    def string(self, text: str) -> str:
        # Other text would depend on the SQL mode, or on the connection's character set.
        is_plain = text.isascii() and text.isprintable() and "\\" not in text
        return "_utf8mb4 " + (super().string(text) if is_plain else f"X'{text.encode().hex()}'")


class ClickHouse(Dialect):
    key, name = "clickhouse", "ClickHouse"
    # Bare digits with a point, or beyond 64 bits, are a double.
    literals: ClassVar[Templates] = {**Dialect.literals, "decimal": "toDecimal256('{}', {scale})"}
    big_integer = "toInt256('{}')"
    # Text suits its time types of every range and precision, and keeps a column's own clock.
    compared_as_text = ("date", "time", "datetime", "zoned")
    readers: ClassVar[Templates] = {
        **dict.fromkeys((*compared_as_text, "text"), "toString({})"),
        "zoned": "toString({}, 'UTC')",
    }
    is_nan, infinity = "isNaN(toFloat64({}))", "inf"
    weekday, month, hour = "toDayOfWeek({})", "toMonth({})", "toHour({})"
    in_zone = "toTimeZone({}, {zone})"


class Spark(Dialect):
    key, name = "spark", "Spark"
    literals: ClassVar[Templates] = {
        **_BASIC_LITERALS,
        "date": "DATE '{}'",
        "duration": "INTERVAL '{}' HOUR TO SECOND",
        "datetime": "TIMESTAMP_NTZ '{}'",
        "zoned": "TIMESTAMP_LTZ '{}+00:00'",
    }
    is_nan, infinity = "ISNAN(CAST({} AS DOUBLE))", "CAST('Infinity' AS DOUBLE)"
    weekday = "WEEKDAY({}) + 1"
    bad_names: ClassVar[Refusals] = {**Dialect.bad_names, r"\$\{": "'${' starts a variable"}

    def string(self, text: str) -> str:
        # Variables are replaced even inside quotes.
        return super().string(text).replace("${", r"$\u007b")


class Snowflake(Dialect):
    key, name = "snowflake", "Snowflake"
    literals: ClassVar[Templates] = {
        **_BASIC_LITERALS,
        "float": "'{}'::DOUBLE",
        "date": "'{}'::DATE",
        "time": "'{}'::TIME",
        "datetime": "'{}'::TIMESTAMP_NTZ",
        "zoned": "'{} +00:00'::TIMESTAMP_TZ",
    }
    readers: ClassVar[Templates] = {"text": "COLLATE({}, 'utf8')"}
    is_nan, infinity = "{}::DOUBLE = 'NaN'::DOUBLE", "'inf'::DOUBLE"
    weekday, month, hour = "DAYOFWEEKISO({})", "MONTH({})", "HOUR({})"
    in_zone = "CONVERT_TIMEZONE({zone}, {})"
    resolution = 1
    longest_name = (255, "characters")
    # It may count a cast or a collated string as an expression, of which an IN takes only 50.
    longest_list = 50


class BigQuery(Dialect):
    key, name = "bigquery", "BigQuery"
    literals: ClassVar[Templates] = {
        **Dialect.literals,
        "decimal": "BIGNUMERIC '{}'",
        "datetime": "DATETIME '{}'",
        "zoned": "TIMESTAMP '{}+00:00'",
    }
    big_integer = literals["decimal"]
    is_nan, infinity = "IS_NAN(CAST({} AS FLOAT64))", "CAST('inf' AS FLOAT64)"
    weekday = "MOD(EXTRACT(DAYOFWEEK FROM {}) + 5, 7) + 1"
    in_zone = "{} AT TIME ZONE {zone}"
    longest_name = (300, "characters")
    bad_names: ClassVar[Refusals] = {
        **Dialect.bad_names,
        r'[!"$()*,./;?@\[\\\]^`{}~]': 'it has one of the characters !"$()*,./;?@[\\]^`{}~',
    }


class SQLServer(Dialect):
    key, name = "tsql", "SQL Server"
    literals: ClassVar[Templates] = {
        **_BASIC_LITERALS,
        "boolean": "{bit}",
        "text": "{} + N'.'",
        "date": "CAST('{}' AS DATE)",
        "time": "CAST('{}' AS TIME(7))",
        "datetime": "CAST('{}' AS DATETIME2(7))",
        "zoned": "CAST('{} +00:00' AS DATETIMEOFFSET(7))",
    }
    # The usual collations ignore case. All of them ignore trailing blanks, hence the full stop.
    readers: ClassVar[Templates] = {
        "text": "(CAST({} AS NVARCHAR(MAX)) + N'.') COLLATE Latin1_General_100_BIN2"
    }
    # The first day was a Monday. DATEPART's weekday would depend on a setting.
    weekday = "DATEDIFF(DAY, CAST('0001-01-01' AS DATE), CAST({} AS DATE)) % 7 + 1"
    month, hour = "DATEPART(MONTH, {})", "DATEPART(HOUR, {})"
    resolution = 100
    double_range = (sys.float_info.min, sys.float_info.max)
    longest_name = (128, "characters")
    bad_strings: ClassVar[Refusals] = {
        **_NO_NUL,
        r"\\\r?\n": "it drops a backslash and a line break from a string",
    }

    def string(self, text: str) -> str:
        return "N" + super().string(text)


class Oracle(Dialect):
    key, name = "oracle", "Oracle"
    literals: ClassVar[Templates] = {
        "float": "{}d",
        "decimal": "{}",
        "text": "{}",
        "date": "DATE '{}'",
        "datetime": "TIMESTAMP '{}'",
        "zoned": "TIMESTAMP '{} +00:00'",
    }
    is_nan, infinity = "{} IS NAN", "BINARY_DOUBLE_INFINITY"
    weekday = "TRUNC({0}) - TRUNC({0}, 'IW') + 1"
    # Its DATE has a time of day, which EXTRACT does not see.
    hour = "EXTRACT(HOUR FROM CAST({} AS TIMESTAMP))"
    resolution = 1
    double_range = (1e-130, 9.9e125)
    longest_name = (128, "bytes")
    bad_names: ClassVar[Refusals] = {**Dialect.bad_names, '"': "it has a double quote"}
    bad_strings: ClassVar[Refusals] = {**_NO_NUL, r"\A\Z": "it stores an empty string as NULL"}


class Trino(Dialect):
    key, name = "trino", "Trino"
    # A literal time keeps all its digits, whereas a CAST would round it to milliseconds.
    literals: ClassVar[Templates] = {**Dialect.literals, "decimal": "DECIMAL '{}'"}
    big_integer = literals["decimal"]
    is_nan, infinity = "is_nan(CAST({} AS DOUBLE))", "infinity()"
    weekday = "day_of_week({})"
    in_zone = "{} AT TIME ZONE {zone}"
    resolution = 1


DIALECTS = {dialect.key: dialect for dialect in Dialect.__subclasses__()}
