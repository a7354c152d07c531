"""`load`: reads whatever `save` wrote."""

import os
from pathlib import Path

from binsift.errors import NoSuchFileError, SavedFileError, UnsupportedTypeError
from binsift.production import saved
from binsift.production.binner import Binner
from binsift.production.discretizer import Discretizer
from binsift.production.scorecard import Scorecard

_CLASSES: dict[str, type[Binner | Discretizer | Scorecard]] = {
    cls.__name__: cls for cls in (Binner, Discretizer, Scorecard)
}


def load(path: str | os.PathLike[str]) -> Binner | Discretizer | Scorecard:
    """Load a fitted binner, discretizer or scorecard from a file.

    Args:
        path: A file that `save` or `binsift fit` wrote, in this release or an earlier one.

    Returns:
        The `Binner`, `Discretizer` or `Scorecard` that was saved.

    Raises:
        UnsupportedTypeError: `path` is neither a string nor a Path.
        NoSuchFileError: There is no such file.
        SavedFileError: The file is damaged, is over 1 GiB, or is of a newer format.

    Example:
        >>> import binsift as bs
        >>> import tempfile
        >>> binner = bs.Binner(columns="age").fit(bs.datasets.loans(2000), "defaulted")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     binner.save(f"{folder}/bins.json")
        ...     bs.load(f"{folder}/bins.json").selected_
        ['age']
    """
    if not isinstance(path, str | os.PathLike):
        raise UnsupportedTypeError(f"path must be a string or a Path, not {type(path).__name__}")
    path = os.path.expanduser(path)
    try:
        if os.path.getsize(path) > saved.MAX_SIZE:
            raise SavedFileError(f"saved bins take at most {saved.MAX_SIZE:,} bytes")
        content = saved.loads(Path(path).read_bytes())
        with saved.errors_as_damage():
            return _CLASSES[content.class_name]._load(content)
    except FileNotFoundError as error:
        raise NoSuchFileError(error.errno, error.strerror, path) from None
    except SavedFileError as error:
        raise SavedFileError(f"cannot load {path!r}: {error}") from error.__cause__
