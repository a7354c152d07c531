"""Python values as strict JSON and back, exactly."""

import datetime as dt
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from binsift.errors import UnsupportedTypeError
from binsift.input import forms
from binsift.input.forms import Quantiles

# What JSON cannot hold, or other readers would round, is an object with one of these keys.
_READERS: Mapping[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "decimal": Decimal,
    "datetime": dt.datetime.fromisoformat,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "microseconds": lambda count: dt.timedelta(microseconds=int(count)),
    "datetime64": lambda parts: np.datetime64(int(parts[0]), parts[1]),
    "timedelta64": lambda parts: np.timedelta64(int(parts[0]), parts[1]),
    "quantiles": Quantiles,
    "pairs": lambda pairs: {decode(key): decode(value) for key, value in pairs},
}


def encode(value: Any) -> Any:
    """Return `value` in JSON's types. Any collection but a mapping becomes a list."""
    # Python's times would lose the nanoseconds of those of pandas.
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        value = value.to_numpy()
    (value,) = forms.plain_values([value])
    match value:
        case None | bool() | str():
            return value
        case int():
            return value if abs(value) < 2**53 else {"int": str(value)}
        case float():
            # Some tools rewrite 1.0 as 1, and a share of rows must not become a number of them.
            is_safe = math.isfinite(value) and not value.is_integer()
            return value if is_safe else {"float": repr(value)}
        case Decimal():
            return {"decimal": str(value)}
        case dt.datetime():
            return {"datetime": value.isoformat()}
        case dt.date() | dt.time():
            return {"date" if isinstance(value, dt.date) else "time": value.isoformat()}
        case dt.timedelta():
            return {"microseconds": str(value // dt.timedelta(microseconds=1))}
        case np.datetime64() | np.timedelta64():
            unit, _ = np.datetime_data(value.dtype)
            return {type(value).__name__: [str(value.astype(np.int64)), unit]}
        case Quantiles():
            return {"quantiles": int(value.count)}
        case Mapping():
            return {"pairs": [[encode(key), encode(item)] for key, item in value.items()]}
    if forms.is_list(value):
        return list(map(encode, value))
    raise UnsupportedTypeError(f"cannot save {value!r}, which is of type {type(value).__name__}")


def decode(value: Any) -> Any:
    """Return the Python value that `encode` turned into `value`."""
    if isinstance(value, list):
        return list(map(decode, value))
    if isinstance(value, dict):
        ((tag, content),) = value.items()
        return _READERS[tag](content)
    return value
