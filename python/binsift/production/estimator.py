"""scikit-learn's protocol for a dataclass of options, without importing scikit-learn."""

import copy
import inspect
import re
import reprlib
import sys
from typing import Any, Self, get_args

from binsift.errors import OptionError, suggest
from binsift.input.forms import check_choice
from binsift.production.frames import Container


class Estimator:
    """A scikit-learn estimator: its constructor only stores the keywords, and `fit` checks them."""

    _needs_target: bool
    fit: Any

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """Return the default of each keyword of the constructor."""
        return {name: param.default for name, param in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the value of each keyword of the constructor.

        Args:
            deep: Ignored, as there are no nested estimators.

        Returns:
            A dict from each keyword to its value.

        Example:
            >>> import binsift as bs
            >>> bs.Binner(max_bins=4).get_params()["max_bins"]
            4
        """
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change keywords. `output`, `unseen` and `n_jobs` take effect without a new fit.

        Args:
            **params: Keywords of the constructor, with their new values.

        Returns:
            This estimator.

        Raises:
            OptionError: The constructor has no such keyword.

        Example:
            >>> import binsift as bs
            >>> bs.Binner().set_params(output="label")
            Binner(output='label')
        """
        keywords = self._defaults()
        for name in params:
            if name not in keywords:
                raise OptionError(
                    f"Invalid parameter {name!r} for {type(self).__name__}{suggest(name, keywords)}"
                )
        vars(self).update(params)
        return self

    def set_output(self, *, transform: Container | None = None) -> Self:
        """Choose the kind of frame that `transform` returns for a table in memory.

        Args:
            transform: "pandas", "polars", or "default" for the kind of the input. None leaves the
                choice as it is.

        Returns:
            This estimator.

        Raises:
            OptionError: `transform` is none of these.

        Example:
            >>> import binsift as bs
            >>> import numpy as np
            >>> discretizer = bs.Discretizer().set_output(transform="polars")
            >>> discretizer.fit_transform(np.arange(200.0).reshape(100, 2)).columns
            ['x0', 'x1']
        """
        check_choice("transform", transform, (None, *get_args(Container.__value__)))
        if transform is not None:
            # `sklearn.clone` copies the attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Say which metadata scikit-learn's metadata routing is to pass to `fit`.

        Args:
            **requests: For `sample_weight`, or a `Binner`'s `validation`: True to have it passed,
                False not to, a string to have it passed from that name, or None to make passing
                it an error.

        Returns:
            This estimator.

        Raises:
            OptionError: `fit` takes no such metadata.

        Example:
            >>> import binsift as bs
            >>> binner = bs.Binner().set_fit_request(sample_weight=True)
            >>> binner.get_metadata_routing().fit.requests["sample_weight"]
            True
        """
        routing = self.get_metadata_routing()
        for name, request in requests.items():
            check_choice("the metadata", name, list(routing.fit.requests))
            routing.fit.add_request(param=name, alias=request)
        # `sklearn.clone` copies the attribute of this name.
        self._metadata_request = routing
        return self

    def get_metadata_routing(self) -> Any:
        """Return the requests for metadata that `set_fit_request` has made.

        Returns:
            A scikit-learn `MetadataRequest`. Metadata that was never asked about has the request
            None, which makes passing it an error.

        Example:
            >>> import binsift as bs
            >>> bs.Discretizer().get_metadata_routing().fit.requests
            {'sample_weight': None}
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        if hasattr(self, "_metadata_request"):
            return copy.deepcopy(self._metadata_request)
        routing = MetadataRequest(owner=type(self).__name__)
        for name in list(inspect.signature(self.fit).parameters)[2:]:
            routing.fit.add_request(param=name, alias=None)
        return routing

    def _container(self) -> Container:
        """Return the kind of frame that `set_output` asks for, or else scikit-learn's config."""
        sklearn = sys.modules.get("sklearn")
        default = sklearn.get_config()["transform_output"] if sklearn else "default"
        container: Container = getattr(self, "_sklearn_output_config", {}).get("transform", default)
        return container

    def __repr__(self) -> str:
        defaults, short = self._defaults(), reprlib.Repr(maxstring=80, maxother=80)
        texts = {name: short.repr(value) for name, value in self.get_params().items()}
        changed = (f"{name}={text}" for name, text in texts.items() if text != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=self._needs_target),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(allow_nan=True, string=True, categorical=True),
        )


def with_defaults_shown[T: Estimator](cls: type[T]) -> type[T]:
    """Write each keyword's default into the `Args` of the class's docstring: `max_bins=10:`."""
    headings = {name: f"{name}={default!r}" for name, default in cls._defaults().items()}
    entry = re.compile(r"(?<=\n    )\w+(?=:)")
    cls.__doc__ = entry.sub(lambda name: headings.get(name[0], name[0]), cls.__doc__ or "")
    return cls
