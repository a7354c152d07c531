"""SQL engines for tests. Each stores a frame in a table, and runs a query on it.

PostgreSQL and MariaDB are started from Debian's programs, in a temporary folder, and listen only on
a Unix socket there. Every session has a time zone other than UTC.
"""

import contextlib
import importlib
import io
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl

from tests.helpers import require


class Engine:
    """An open engine. A subclass starts it, and leaves the stopping to an `ExitStack`."""

    quote = '"'
    placeholder = "%s"

    def run(self, fitted, frame, table="t", stored_as=None):
        """Return the rows that `fitted.to_sql` gives for `frame`, in the frame's order.

        `stored_as` is an SQL type for all columns, in place of the usual ones.
        """
        query = fitted.to_sql(table, self.dialect, keep="row_id")
        name, frame = self.quoted(table), frame.with_row_index("row_id")
        types = ["INTEGER", *(stored_as or self.type_of(dtype) for dtype in frame.dtypes[1:])]
        self.execute(f"DROP TABLE IF EXISTS {name}")
        self.store(name, frame, types)
        names, rows = self.execute(query)
        assert names == ["row_id", *(each.meta.output_name() for each in fitted.exprs())]
        return [tuple(row[1:]) for row in sorted(rows, key=lambda row: row[0])]

    def holds(self, values):
        """Return the part of a series that the engine can store unchanged."""
        return values

    def quoted(self, name):
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def type_of(self, dtype):
        if isinstance(dtype, pl.Decimal):
            return f"DECIMAL({dtype.precision}, {dtype.scale})"
        kind = "zoned" if getattr(dtype, "time_zone", None) else dtype.base_type()
        return self.types.get(kind, self.types[pl.Int64 if dtype.is_integer() else pl.String])

    def create(self, table, frame, types, suffix=""):
        columns = [f"{self.quoted(n)} {t}" for n, t in zip(frame.columns, types, strict=True)]
        self.execute(f"CREATE TABLE {table} ({', '.join(columns)}) {suffix}")

    def store(self, table, frame, types):
        self.create(table, frame, types)
        marks = ", ".join([self.placeholder] * frame.width)
        table = table.replace("%", "%%") if self.placeholder == "%s" else table
        rows = list(zip(*map(self.parameters, frame), strict=True))
        with contextlib.closing(self.connection.cursor()) as cursor:
            cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def parameters(self, values):
        return values.to_list()

    def execute(self, query):
        """Return the names and the rows of a result."""
        with contextlib.closing(self.connection.cursor()) as cursor:
            cursor.execute(query)
            names = [column[0] for column in cursor.description or ()]
            return names, cursor.fetchall() if names else []


class DuckDB(Engine):
    dialect = "duckdb"

    def __init__(self, stack):
        self.connection = stack.enter_context(duckdb.connect())
        self.execute("SET GLOBAL TimeZone = 'America/St_Johns'")

    def holds(self, values):
        return _whole_microseconds(values) if values.dtype == pl.Duration else values

    def type_of(self, dtype):
        return None

    def store(self, table, frame, types):
        self.connection.register("source", frame.to_arrow())
        self.connection.execute(f"CREATE TABLE {table} AS FROM source")


class SQLite(Engine):
    dialect, placeholder = "sqlite", "?"

    def __init__(self, stack):
        self.connection = stack.enter_context(contextlib.closing(sqlite3.connect(":memory:")))

    def type_of(self, dtype):
        return ""

    def holds(self, values):
        if values.dtype.is_decimal():
            return values.filter([v is None or v == Decimal(str(float(v))) for v in values])
        return values.filter(values < 2**63) if values.dtype == pl.UInt64 else values

    def parameters(self, values):
        if getattr(values.dtype, "time_zone", None):
            values = values.dt.convert_time_zone("UTC")
        if values.dtype.is_temporal():
            return values.dt.to_string("iso:strict").to_list()
        return [float(value) if isinstance(value, Decimal) else value for value in values]


class PostgreSQL(Engine):
    dialect = "postgres"

    def __init__(self, stack):
        driver = _driver("psycopg")
        initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        require(initdb, "Debian's postgresql is not installed")
        folder, user = _folder(stack, "postgres")
        settings = ["-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        _set_up([initdb, "-D", folder / "data", *settings], folder, user)
        self.connection = _serve(
            stack,
            [initdb.with_name("postgres"), "-D", folder / "data", "-F", "-h", "", "-k", folder],
            folder,
            user,
            lambda: driver.connect(
                host=str(folder), user="test", dbname="postgres", autocommit=True
            ),
            driver.OperationalError,
        )
        self.execute("SET TIME ZONE 'America/St_Johns'")
        self.types = {
            pl.Float64: "FLOAT8",
            pl.Float32: "REAL",
            pl.Int8: "SMALLINT",
            pl.Int64: "BIGINT",
            pl.UInt64: "NUMERIC(20)",
            pl.Int128: "NUMERIC(39)",
            pl.Boolean: "BOOLEAN",
            pl.String: "TEXT",
            pl.Date: "DATE",
            pl.Time: "TIME",
            pl.Duration: "INTERVAL",
            pl.Datetime: "TIMESTAMP",
            "zoned": "TIMESTAMPTZ",
        }

    def holds(self, values):
        return _whole_microseconds(values)

    def store(self, table, frame, types):
        self.create(table, frame, types)
        with self.connection.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)


class MariaDB(Engine):
    dialect, quote = "mysql", "`"

    def __init__(self, stack):
        driver = _driver("pymysql")
        server = shutil.which("mariadbd", path="/usr/sbin")
        require(server, "Debian's mariadb-server is not installed")
        folder, user = _folder(stack, "mysql")
        self.connection = _serve(
            stack,
            [
                *self.set_up(server, folder, user),
                *("--skip-networking", f"--socket={folder}/socket", f"--pid-file={folder}/pid"),
                *("--default-storage-engine=MyISAM", "--default-time-zone=-03:30"),
            ],
            folder,
            user,
            lambda: _connected(driver, folder / "socket"),
            driver.OperationalError,
        )
        self.execute("CREATE DATABASE tests CHARACTER SET utf8mb4")
        self.execute("USE tests")
        self.types = {
            pl.Float64: "DOUBLE",
            pl.Float32: "FLOAT",
            pl.Int8: "TINYINT",
            pl.Int64: "BIGINT",
            pl.UInt64: "BIGINT UNSIGNED",
            pl.Int128: "DECIMAL(39)",
            pl.Boolean: "BOOLEAN",
            pl.String: "VARCHAR(100)",
            pl.Date: "DATE",
            pl.Time: "TIME(6)",
            pl.Duration: "TIME(6)",
            pl.Datetime: "DATETIME(6)",
            "zoned": "TIMESTAMP(6) NULL",
        }

    def set_up(self, server, folder, user):
        """Make the data folder, and return the start of the server's command."""
        settings = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        login = "--auth-root-authentication-method=normal"
        _set_up(["mariadb-install-db", *settings, login, "--skip-test-db"], folder, user)
        return [server, *settings]

    def holds(self, values):
        if values.dtype.is_float():
            return values.filter(values.is_finite().fill_null(True))
        return _whole_microseconds(values)

    def parameters(self, values):
        if getattr(values.dtype, "time_zone", None):
            utc = values.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            values = utc.dt.offset_by("-3h30m")
        if values.dtype == pl.Duration:
            # PyMySQL garbles negative durations.
            return [None if v is None else _clock(v) for v in values.dt.total_microseconds()]
        return values.to_list()


class ClickHouse(Engine):
    dialect = "clickhouse"

    def __init__(self, stack):
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._session = _driver("chdb.session").Session()
        stack.callback(self._session.close)
        self.execute("CREATE DATABASE tests")
        self.execute("USE tests")
        self.execute("SET use_structure_from_insertion_table_in_table_functions = 0")
        self.execute("SET session_timezone = 'America/St_Johns'")

    def quoted(self, name):
        return super().quoted(name.replace("\\", "\\\\"))

    def type_of(self, dtype):
        digits = {"ms": 3, "us": 6, "ns": 9}.get(getattr(dtype, "time_unit", None))
        if isinstance(dtype, pl.Categorical | pl.Enum):
            return "LowCardinality(Nullable(String))"
        if isinstance(dtype, pl.Decimal):
            name = f"Decimal({dtype.precision}, {dtype.scale})"
        elif isinstance(dtype, pl.Datetime):
            name = f"DateTime64({digits}, '{dtype.time_zone or 'Etc/GMT-5'}')"
        else:
            name = {pl.Boolean: "Bool", pl.Date: "Date32", pl.Time: "Time64(9)"}.get(dtype, dtype)
        return f"Nullable({name})"

    def store(self, table, frame, types):
        self.create(table, frame, types, "ENGINE = Memory")
        columns = {f"c{number}": self.parameters(values) for number, values in enumerate(frame)}
        pl.DataFrame(columns).write_parquet(self._folder / "rows.parquet")
        self.execute(f"INSERT INTO {table} SELECT * FROM file('{self._folder}/rows.parquet')")

    def parameters(self, values):
        # Times without a zone go in as text, to be read by the column's own clock.
        dtype = values.dtype
        if dtype == pl.Time or (dtype == pl.Datetime and not dtype.time_zone):
            return values.dt.to_string("iso")
        return values.cast(pl.String) if dtype == pl.Int128 else values

    def execute(self, query):
        found = self._session.query(query, "Arrow").bytes()
        frame = pl.read_ipc(io.BytesIO(found)) if found else pl.DataFrame()
        return frame.columns, frame.rows()


def _driver(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        return require(False, f"{module} is not installed")


def _folder(stack, owner):
    """Return a temporary folder, and the user to run a server as: none of them runs as root."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
    if os.geteuid() != 0:
        return folder, None
    shutil.chown(folder, owner)
    return folder, owner


def _set_up(command, folder, user):
    done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def _serve(stack, command, folder, user, connect, not_ready):
    """Start a server that stops when `stack` closes, and return a connection to it."""
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, user=user, stdout=log, stderr=log)
    stack.callback(server.wait, 60)
    stack.callback(server.terminate)
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(not_ready):
            return stack.enter_context(connect())
        time.sleep(0.1)
    raise RuntimeError(f"the server did not start:\n{(folder / 'log').read_text()}")


def _connected(driver, socket):
    # PyMySQL leaves its socket open if it cannot connect.
    if not socket.exists():
        raise driver.OperationalError
    return driver.connect(unix_socket=str(socket), user="root", autocommit=True)


def _whole_microseconds(values):
    if values.dtype == pl.Time or getattr(values.dtype, "time_unit", None) == "ns":
        return values.filter((values.to_physical() % 1000 == 0).fill_null(True))
    return values


def _clock(microseconds):
    seconds, fraction = divmod(abs(microseconds), 10**6)
    sign = "-" * (microseconds < 0)
    return f"{sign}{seconds // 3600}:{seconds // 60 % 60}:{seconds % 60}.{fraction:06}"


ENGINES = {
    engine.__name__.lower(): engine for engine in (DuckDB, SQLite, PostgreSQL, MariaDB, ClickHouse)
}
