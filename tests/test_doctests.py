"""Every example in a docstring of the installed package runs alone, and prints what it shows."""

import doctest
import importlib
import pkgutil

import pytest

import binsift as bs


def find_doctests():
    submodules = (module.name for module in pkgutil.walk_packages(bs.__path__, "binsift."))
    for name in ("binsift", *submodules):
        if name != "binsift.__main__":
            # Without the module's globals, an example must import what it uses.
            tests = doctest.DocTestFinder().find(importlib.import_module(name), globs={})
            yield from (test for test in tests if test.examples)


DOCTESTS = {test.name: test for test in find_doctests()}


def test_examples_are_found():
    assert {"screen", "informative"} <= {name.rpartition(".")[2] for name in DOCTESTS}


@pytest.mark.sweep
@pytest.mark.usefixtures("_closing_figures")
@pytest.mark.parametrize("name", DOCTESTS)
def test_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, report = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS), []
    if runner.run(DOCTESTS[name], out=report.append).failed:
        pytest.fail("".join(report), pytrace=False)
