"""Optional libraries: importing them on demand, and knowing their objects without an import."""

import importlib
import sys
from typing import Any

from binsift.errors import MissingExtraError

# The libraries whose name on PyPI is not that of their package.
_PYPI_NAMES = {"sklearn": "scikit-learn", "python_calamine": "python-calamine"}


def needs(module: str, purpose: str) -> Any:
    """Return an optional `module`, or raise MissingExtraError saying that `purpose` needs it."""
    package = module.partition(".")[0]
    library = _PYPI_NAMES.get(package, package)
    try:
        return importlib.import_module(module)
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and (error.name or "").split(".")[0] == package:
            raise MissingExtraError(f"{purpose} needs {library}: pip install {library}") from None
        raise MissingExtraError(
            f"{purpose} needs {library}, which is installed but fails to import: {error}"
        ) from error


def is_instance(value: object, module: str, *classes: str) -> bool:
    """Return whether `value` is of one of the `classes` of `module`, without importing that."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, c) for c in classes))
