"""Optional libraries are imported only when needed, and a missing one is named."""

import sys

import numpy as np
import pandas as pd
import pytest

import binsift as bs
from tests.helpers import run_script


def test_work_on_a_polars_frame_loads_no_extra():
    assert "[]" in run_script("""
        import sys, binsift
        loans = binsift.datasets.loans(100)
        binsift.screen(loans, "defaulted")
        for kind in (binsift.Binner, binsift.Discretizer):
            kind.from_json(kind().fit(loans, "defaulted").to_json()).transform(loans)
        extras = ("dask", "pandas", "pyarrow", "jinja2", "scipy", "sklearn", "sqlglot", "tqdm")
        print([name for name in extras if name in sys.modules])
    """)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    frame = pd.DataFrame({"x": pd.Series(["a", "b"], dtype=object), "y": [0, 1]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(bs.MissingExtraError, match=r"pip install pyarrow$"):
        bs.screen(frame, "y")
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    with pytest.raises(bs.MissingExtraError, match=r"pip install sqlglot$"):
        bs.Binner().fit(np.eye(4), [0, 1, 0, 1]).to_sql("t")


def test_an_extra_that_fails_to_import_shows_why(tmp_path, monkeypatch):
    (tmp_path / "sqlglot.py").write_text("import an_absent_dependency")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sqlglot", raising=False)
    with pytest.raises(bs.MissingExtraError, match=r"installed but .*an_absent_dependency"):
        bs.Binner().fit(np.eye(4), [0, 1, 0, 1]).to_sql("t")
