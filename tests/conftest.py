import hypothesis
import matplotlib
import pandas as pd
import polars as pl
import pytest

from binsift.io import batches
from binsift.io.text import strings as text
from tests.helpers import ROOT, require, streamed

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("quick")
matplotlib.use("agg")

DATA = ROOT.parent / "shared" / "data"

# A test that uses one of these fixtures gets its marker. pyproject.toml describes the markers.
FIXTURE_MARKERS = {"client": "cluster", "store": "server", "browser": "browser"}
SERVER_ENGINES = ("postgresql", "mariadb", "clickhouse")
SLOW_MARKERS = {"calibration", "cluster", "server", "browser", "memory"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as `slow` every test that is not in the quick tier."""
    started = set()
    for item in items:
        for fixture in FIXTURE_MARKERS.keys() & item.fixturenames:
            item.add_marker(FIXTURE_MARKERS[fixture])
        if hasattr(item, "callspec") and item.callspec.params.get("engine") in SERVER_ENGINES:
            item.add_marker("server")
        function = item.nodeid.partition("[")[0]
        markers = {marker.name for marker in item.iter_markers()}
        if markers & SLOW_MARKERS or ("sweep" in markers and function in started):
            item.add_marker("slow")
        started.add(function)


@pytest.fixture(scope="session")
def data_dir():
    require(DATA.is_dir(), "the public tables are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def titanic(data_dir):
    return pl.read_csv(data_dir / "titanic.csv")


@pytest.fixture(scope="session")
def adult(data_dir):
    return pl.from_pandas(pd.read_csv(data_dir / "adult.csv.gz", skipinitialspace=True))


FRAMES = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "streamed": streamed,
    "pandas": pl.DataFrame.to_pandas,
    "pandas-arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pyarrow": pl.DataFrame.to_arrow,
}


@pytest.fixture(params=FRAMES, scope="session")
def convert(request):
    """Turns a Polars frame into each kind of frame."""
    return FRAMES[request.param]


@pytest.fixture
def batch_size(monkeypatch):
    """Sets the number of rows in a stream's batches, and has longer files streamed."""

    def choose(rows):
        monkeypatch.setattr(batches, "BATCH_ROWS", (rows, rows))
        monkeypatch.setattr(text, "HELD_CELLS", 0)

    return choose


@pytest.fixture(scope="session")
def diamonds(data_dir):
    return pl.read_csv(data_dir / "diamonds.csv.gz")


@pytest.fixture
def _closing_figures():
    from matplotlib import pyplot

    yield
    pyplot.close("all")
