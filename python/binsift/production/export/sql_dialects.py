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

# The SQL types that need literals of their own. Integers count as "float".
type SqlType = Literal[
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
type Templates = Mapping[SqlType, str]
# The first and the last second, counted from 1970 or from zero, and the same in words.
type TimeRanges = Mapping[SqlType, tuple[int, int, str]]
# A regular expression for what is refused, and why.
type Refusals = Mapping[str, str]

_CALENDAR = (-62_135_596_800, 253_402_300_799, "dates must lie in the years 1 to 9999")
_NO_NUL = {"\0": "SQL text has no NUL character"}
_BASIC_LITERALS: Templates = {"float": "{}", "decimal": "{}", "boolean": "{}", "text": "{}"}


class SqlDialect:
    """Standard SQL. Each engine's subclass states where it differs."""

    # The value of `dialect=`, which is sqlglot's name too, and the engine's name in messages.
    key: ClassVar[str]
    name: ClassVar[str]

    # A literal of each type, from its text. A column of any other type is refused. A decimal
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
    operands: ClassVar[Templates] = {}
    # The operand for levels that end in a blank, if the usual one strips the padding of a CHAR(n).
    padded_text: ClassVar[str | None] = None
    # The types of time whose operand gives ISO text, with any number of decimals.
    compared_as_text: ClassVar[tuple[SqlType, ...]] = ()
    # The type, of nanoseconds, that takes over when a cut or level is finer than `resolution`.
    finer_types: ClassVar[Mapping[SqlType, SqlType]] = {}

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
    max_name_length: ClassVar[tuple[float, Literal["bytes", "characters"]]] = (math.inf, "bytes")
    # The most items in one IN. This is Oracle's limit, and does no harm elsewhere.
    max_in_list: ClassVar[int] = 1000
    bad_names: ClassVar[Refusals] = {**_NO_NUL, r"\A\Z": "it is empty"}
    bad_strings: ClassVar[Refusals] = _NO_NUL

    def __init__(self) -> None:
        sqlglot = needs("sqlglot", "to_sql")
        self._nodes = sqlglot.exp
        self._generator = sqlglot.Dialect.get_or_raise(self.key).generator()

    def identifier(self, name: str, role: str = "column") -> str:
        """Return `name` in quotes. Refuses a name that the engine would reject or change."""
        causes = [cause for pattern, cause in self.bad_names.items() if re.search(pattern, name)]
        limit, unit = self.max_name_length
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


class DuckDB(SqlDialect):
    key, name = "duckdb", "DuckDB"
    literals: ClassVar[Templates] = {
        **SqlDialect.literals,
        "time": "TIME_NS '{}'",
        "duration": "INTERVAL '{us} microseconds'",
        "datetime_ns": "TIMESTAMP_NS '{}'",
        "zoned": "TIMESTAMPTZ '{}+00:00'",
        "zoned_ns": "{ns}",
    }
    # It will not compare its two types of time of day. Version 1 has no zoned nanoseconds.
    operands: ClassVar[Templates] = {"time": "CAST({} AS TIME_NS)", "zoned_ns": "EPOCH_NS({})"}
    finer_types: ClassVar[Mapping[SqlType, SqlType]] = {
        "time": "time",
        "datetime": "datetime_ns",
        "zoned": "zoned_ns",
    }
    is_nan, infinity = "ISNAN(CAST({} AS DOUBLE))", "CAST('Infinity' AS DOUBLE)"
    in_zone = "{} AT TIME ZONE {zone}"
    time_ranges: ClassVar[TimeRanges] = {}


class SQLite(SqlDialect):
    """SQLite, which has no types for times, and keeps them as ISO text."""

    key, name = "sqlite", "SQLite"
    compared_as_text = ("date", "time", "datetime", "zoned")
    operands: ClassVar[Templates] = {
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


class PostgreSQL(SqlDialect):
    key, name = "postgres", "PostgreSQL"
    literals: ClassVar[Templates] = {
        **SqlDialect.literals,
        # Even with an exponent, bare digits are a NUMERIC.
        "float": "FLOAT8 '{}'",
        "duration": "INTERVAL '{}'",
        "zoned": "TIMESTAMPTZ '{}+00:00'",
    }
    # CITEXT and some collations ignore case, and an enum rejects a level that it lacks.
    operands: ClassVar[Templates] = {"text": 'CAST({} AS TEXT) COLLATE "C"'}
    padded_text = 'CONCAT({}) COLLATE "C"'
    is_nan, infinity = "CAST({} AS FLOAT8) = FLOAT8 'NaN'", "FLOAT8 'Infinity'"
    in_zone = "{} AT TIME ZONE {zone}"
    max_name_length = (63, "bytes")

    def string(self, text: str) -> str:
        # In a plain string, what a backslash means depends on a setting.
        prefix = "E" if "\\" in text else ""
        return prefix + super().string(text).replace("\\", "\\\\")

    def zone(self, name: str) -> str:
        # Without a colon, these are abbreviations of fixed offsets, which have no summer time.
        return self.string(f":{name}" if name in ("CET", "EET", "MET", "WET") else name)


class MySQL(SqlDialect):
    """MySQL 8 or later, and MariaDB."""

    key, name = "mysql", "MySQL"
    literals: ClassVar[Templates] = {
        **SqlDialect.literals,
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
    operands: ClassVar[Templates] = {
        "text": "CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        "zoned": in_utc,
    }
    time_ranges: ClassVar[TimeRanges] = {
        **SqlDialect.time_ranges,
        "duration": (-3_020_399, 3_020_398, "a duration is a TIME, which ends at 838:59:59"),
        "zoned": (0, 2**31 - 1, "a zoned time is a TIMESTAMP, which lies in 1970 to 2038"),
    }
    max_name_length = (64, "characters")
    bad_names: ClassVar[Refusals] = {
        **SqlDialect.bad_names,
        r"\A[\0- \x7f]|[\t-\r ]\Z": "it starts or ends with a blank or a control character",
        "[\U00010000-\U0010ffff]": "it has a character beyond U+FFFF",
    }

    def string(self, text: str) -> str:
        # Other text would depend on the SQL mode, or on the connection's character set.
        is_plain = text.isascii() and text.isprintable() and "\\" not in text
        return "_utf8mb4 " + (super().string(text) if is_plain else f"X'{text.encode().hex()}'")


class ClickHouse(SqlDialect):
    key, name = "clickhouse", "ClickHouse"
    # Bare digits with a point, or beyond 64 bits, are a double.
    literals: ClassVar[Templates] = {
        **SqlDialect.literals,
        "decimal": "toDecimal256('{}', {scale})",
    }
    big_integer = "toInt256('{}')"
    # Text suits its time types of every range and precision, and keeps a column's own clock.
    compared_as_text = ("date", "time", "datetime", "zoned")
    operands: ClassVar[Templates] = {
        **dict.fromkeys((*compared_as_text, "text"), "toString({})"),
        "zoned": "toString({}, 'UTC')",
    }
    is_nan, infinity = "isNaN(toFloat64({}))", "inf"
    weekday, month, hour = "toDayOfWeek({})", "toMonth({})", "toHour({})"
    in_zone = "toTimeZone({}, {zone})"


class Spark(SqlDialect):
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
    bad_names: ClassVar[Refusals] = {**SqlDialect.bad_names, r"\$\{": "'${' starts a variable"}

    def string(self, text: str) -> str:
        # Variables are replaced even inside quotes.
        return super().string(text).replace("${", r"$\u007b")


class Snowflake(SqlDialect):
    key, name = "snowflake", "Snowflake"
    literals: ClassVar[Templates] = {
        **_BASIC_LITERALS,
        "float": "'{}'::DOUBLE",
        "date": "'{}'::DATE",
        "time": "'{}'::TIME",
        "datetime": "'{}'::TIMESTAMP_NTZ",
        "zoned": "'{} +00:00'::TIMESTAMP_TZ",
    }
    operands: ClassVar[Templates] = {"text": "COLLATE({}, 'utf8')"}
    is_nan, infinity = "{}::DOUBLE = 'NaN'::DOUBLE", "'inf'::DOUBLE"
    weekday, month, hour = "DAYOFWEEKISO({})", "MONTH({})", "HOUR({})"
    in_zone = "CONVERT_TIMEZONE({zone}, {})"
    resolution = 1
    max_name_length = (255, "characters")
    # It may count a cast or a collated string as an expression, of which an IN takes only 50.
    max_in_list = 50


class BigQuery(SqlDialect):
    key, name = "bigquery", "BigQuery"
    literals: ClassVar[Templates] = {
        **SqlDialect.literals,
        "decimal": "BIGNUMERIC '{}'",
        "datetime": "DATETIME '{}'",
        "zoned": "TIMESTAMP '{}+00:00'",
    }
    big_integer = literals["decimal"]
    is_nan, infinity = "IS_NAN(CAST({} AS FLOAT64))", "CAST('inf' AS FLOAT64)"
    weekday = "MOD(EXTRACT(DAYOFWEEK FROM {}) + 5, 7) + 1"
    in_zone = "{} AT TIME ZONE {zone}"
    max_name_length = (300, "characters")
    bad_names: ClassVar[Refusals] = {
        **SqlDialect.bad_names,
        r'[!"$()*,./;?@\[\\\]^`{}~]': 'it has one of the characters !"$()*,./;?@[\\]^`{}~',
    }


class SQLServer(SqlDialect):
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
    operands: ClassVar[Templates] = {
        "text": "(CAST({} AS NVARCHAR(MAX)) + N'.') COLLATE Latin1_General_100_BIN2"
    }
    # The first day was a Monday. DATEPART's weekday would depend on a setting.
    weekday = "DATEDIFF(DAY, CAST('0001-01-01' AS DATE), CAST({} AS DATE)) % 7 + 1"
    month, hour = "DATEPART(MONTH, {})", "DATEPART(HOUR, {})"
    resolution = 100
    double_range = (sys.float_info.min, sys.float_info.max)
    max_name_length = (128, "characters")
    bad_strings: ClassVar[Refusals] = {
        **_NO_NUL,
        r"\\\r?\n": "it drops a backslash and a line break from a string",
    }

    def string(self, text: str) -> str:
        return "N" + super().string(text)


class Oracle(SqlDialect):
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
    max_name_length = (128, "bytes")
    bad_names: ClassVar[Refusals] = {**SqlDialect.bad_names, '"': "it has a double quote"}
    bad_strings: ClassVar[Refusals] = {**_NO_NUL, r"\A\Z": "it stores an empty string as NULL"}


class Trino(SqlDialect):
    key, name = "trino", "Trino"
    # A literal time keeps all its digits, whereas a CAST would round it to milliseconds.
    literals: ClassVar[Templates] = {**SqlDialect.literals, "decimal": "DECIMAL '{}'"}
    big_integer = literals["decimal"]
    is_nan, infinity = "is_nan(CAST({} AS DOUBLE))", "infinity()"
    weekday = "day_of_week({})"
    in_zone = "{} AT TIME ZONE {zone}"
    resolution = 1


DIALECTS = {dialect.key: dialect for dialect in SqlDialect.__subclasses__()}
