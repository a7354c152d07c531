"""`help()` is enough: each public docstring has its parameters, its result and an example."""

import dataclasses
import inspect
import re
import typing
from annotationlib import Format
from functools import cached_property

import pytest

import binsift as bs
from binsift.input import options

PROPERTIES = (property, cached_property)


def public_objects():
    """Yield the name and the object of each public function, class, method and property."""
    for module in (bs, bs.expr, bs.datasets):
        for name in getattr(module, "__all__", None) or vars(module):
            public = getattr(module, name)
            if name.startswith("_") or not callable(public):
                continue
            if hasattr(module, "__all__") or public.__module__ == module.__name__:
                yield f"{module.__name__}.{name}", public
                if inspect.isclass(public):
                    yield from public_members(public)


def public_members(cls):
    for name in dir(cls):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        if not name.startswith("_") and owner.__module__.startswith("binsift"):
            member = getattr(cls, name)
            if isinstance(member, PROPERTIES) or inspect.isroutine(member):
                yield f"binsift.{cls.__name__}.{name}", member


def signature_of(function):
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def parameters_of(public):
    """Return the names to describe: a function's parameters and keywords, or a class's fields."""
    if dataclasses.is_dataclass(public):
        return [field.name for field in dataclasses.fields(public) if field.name[0] != "_"]
    # The other classes are results, which users do not construct.
    if inspect.isclass(public) or isinstance(public, PROPERTIES):
        return []
    names = []
    for name, parameter in signature_of(public).parameters.items():
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            (keywords,) = typing.get_args(parameter.annotation)
            names += sorted(keywords.__required_keys__ | keywords.__optional_keys__)
        elif name != "self":
            names.append(name)
    return names


def returns_something(public):
    is_function = inspect.isroutine(public) and not isinstance(public, PROPERTIES)
    return is_function and signature_of(public).return_annotation is not None


def faults_of(public):
    """Yield what is wrong with the docstring of a public object."""
    text = inspect.cleandoc(public.__doc__ or "")
    if not text:
        yield "no docstring"
    is_exception = inspect.isclass(public) and issubclass(public, Exception)
    if not (is_exception or re.search(r"^Examples?:\n.*>>> ", text, re.M | re.S)):
        yield "no Example"
    prose = re.split(r"^Examples?:$", text, flags=re.M)[0]
    # An entry starts with "name:", "name=default:", "**name:" or "first, second:".
    entries = re.findall(r"^ +([\w*]+(?:, [\w*]+)*)(?:=.*?)?:", prose, re.M)
    described = re.findall(r"\w+", " ".join(entries))
    if undescribed := [name for name in parameters_of(public) if name not in described]:
        yield f"no entry for {', '.join(undescribed)}"
    if returns_something(public) and not re.search(r"^Returns:", text, re.M):
        yield "no Returns"
    for placeholder in re.findall(r"^ *(\{[\w* ]+\})$", prose, re.M):
        yield f"{placeholder} is not expanded"
    if "docs/" in text:
        yield "it points to docs/, which the wheel lacks"


def test_every_public_docstring_is_complete():
    faults = {name: "; ".join(faults_of(public)) for name, public in public_objects()}
    if lines := [f"{name}: {text}" for name, text in faults.items() if text]:
        heading = f"{len(lines)} of {len(faults)} docstrings are incomplete:"
        pytest.fail("\n".join([heading, *lines]), pytrace=False)


def test_the_walk_reaches_each_kind_of_object():
    names = ["screen", "report", "expr.bin", "datasets.loans", "Binner", "DataError"]
    names += ["Binner.transform", "Binner.from_json", "Screening.ranking", "Screening.to_dict"]
    assert {f"binsift.{name}" for name in names} <= dict(public_objects()).keys()


def test_each_kind_of_fault_is_found():
    def function(data, **keywords: typing.Unpack[options.ViewKeywords]) -> int:
        """Return a number for the data. See docs/api.md.

        Args:
            {data}
            nominal, ordinal: Levels.
            n_jobs=None: Threads.
        """

    assert list(faults_of(function)) == [
        "no Example",
        "no entry for data, frequency, progress",
        "no Returns",
        "{data} is not expanded",
        "it points to docs/, which the wheel lacks",
    ]


def test_the_keywords_are_the_described_options():
    assert set(options.Keywords.__annotations__) == set(options.option_docs())


def test_a_binner_takes_every_option_of_a_column():
    assert set(options.ColumnKeywords.__annotations__) <= set(bs.Binner().get_params())
