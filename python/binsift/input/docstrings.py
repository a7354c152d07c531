"""Describes each shared parameter once, and writes that into the `help()` of all that take it."""

import re
import textwrap
from collections.abc import Callable
from functools import cache

from binsift.input.options import option_docs

# The parameters that many functions share, besides the keywords that `options.py` describes.
_PARAMETERS = {
    "data": """The table: a Polars, pandas, PyArrow, DuckDB, narwhals or Dask frame, a LazyFrame, a
        two-dimensional NumPy array, or the path, glob or URL of files.""",
    "target": """What to explain: a column's name, a Polars expression, or a series or an array with
        a value for each row. Rows in which it is missing are dropped.""",
    "columns": "The columns to analyse, as names or Polars selectors. None is all of them.",
    "exclude": "Columns to leave out, as names or Polars selectors. None leaves out none.",
    "unit": """The columns that name the entity, such as a customer, whose rows are not independent;
        or "distinct_rows". None allows for any such unit that the table shows, and False takes
        the rows to be independent.""",
    "given": """Columns that are known already. Every other is scored by what it adds to them. None
        scores each column alone.""",
    "max_levels": """If a column has more levels than this, all but the commonest are pooled. None
        allows one level for 25 rows, but at least 20 and at most 250.""",
    "ax": "The matplotlib axes to draw on. None makes a new figure.",
}
_PLACEHOLDER = re.compile(r"^( +)\{(\*\*options|[a-z_ ]+)\}$", re.MULTILINE)


def documented[T](keywords: type | None = None, **defaults: object) -> Callable[[T], T]:
    """Return a decorator that fills in the placeholders among the `Args` of a docstring.

    A line such as `{data target}` becomes the descriptions of those parameters. The line
    `{**options}` becomes every key of the TypedDict `keywords`, each with its default, which
    `defaults` may overrule.
    """

    def expand(placeholder: re.Match[str]) -> str:
        indent, names = placeholder.groups()
        if names != "**options":
            return "\n".join(_entry(indent, name, name) for name in names.split())
        taken = [name for name in _options() if name in keywords.__annotations__]
        shown = {name: defaults.get(name, _options()[name][0]) for name in taken}
        entries = (_entry(indent + "    ", f"{name}={shown[name]!r}", name) for name in taken)
        return "\n".join([f"{indent}**options: Any of these keywords.", *entries])

    def decorate(public: T) -> T:
        public.__doc__ = _PLACEHOLDER.sub(expand, public.__doc__ or "")
        return public

    return decorate


_options = cache(option_docs)


@cache
def _entry(indent: str, heading: str, name: str) -> str:
    """Return the lines that describe the parameter `name`."""
    words = (_PARAMETERS.get(name) or _options()[name][1]).split()
    text = f"{heading}: {' '.join(words)}"
    return textwrap.fill(text, 92, initial_indent=indent, subsequent_indent=indent + "    ")
