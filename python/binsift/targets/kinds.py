"""The kinds of target. Each class owns its defaults, its columns in tables, and its wording.

Other code asks a kind for these, and never tests which kind it is. A new kind must therefore
define every attribute, and its `mean_columns`, before anything runs with it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, assert_never, override

from binsift.errors import OptionError
from binsift.input.options import Options, Task


@dataclass(frozen=True)
class TargetKind(ABC):
    """A kind of target. `classes` has the labels of the classes that get a column each."""

    classes: tuple[str, ...] = ()

    # What results call the kind; None without a target.
    task: ClassVar[Task | None]
    # What a `Binner` puts out, unless it is told.
    default_output: ClassVar[Literal["woe", "mean"]]
    has_classes: ClassVar[bool]
    # Whether one class is the event, so that bins have an information value and an AUC.
    has_event: ClassVar[bool]
    # Whether a bin has a single rate or mean, by which bins can be ordered.
    has_trend: ClassVar[bool]
    # The columns of a bin table that follow `mean_columns`.
    detail_columns: ClassVar[tuple[str, ...]]
    # The word for a bin's figure, and for what `explained` is a share of.
    mean_word: ClassVar[str]
    variation_word: ClassVar[str]
    # How a model of such a target is judged.
    metric: ClassVar[Literal["auc", "r2"]]

    def require_suited(self, options: Options) -> None:
        """Refuse `options` that this kind of target cannot serve."""
        for option in () if self.has_event else options.needing_event():
            raise OptionError(
                f"{option} needs a target of two classes, but this one {self.description}"
            )
        for option in () if self.has_trend else options.needing_trend():
            raise OptionError(
                f"{option} needs an event rate or a mean, but the target {self.description}; if "
                "those are numbers, pass task='regression'"
            )

    @property
    @abstractmethod
    def description(self) -> str:
        """The end of a sentence about the target, such as "has 3 classes"."""

    @abstractmethod
    def mean_columns(self, prefix: str = "") -> list[str]:
        """Return the column for each rate or mean of a bin, or for those with a `prefix`."""

    @abstractmethod
    def phrase(self, target: str, label: str | None) -> str:
        """Return the words for a bin's mean of `target`, or for its rate of the class `label`."""

    @abstractmethod
    def axis_title(self, target: str, event: str | None) -> str:
        """Return the title of an axis that shows all rates or means of the bins."""


class _Classes(TargetKind):
    """What targets of two and of more classes share."""

    task = "classification"
    has_classes = True
    mean_word, variation_word = "rate", "entropy"
    metric = "auc"

    @override
    def phrase(self, target: str, label: str | None) -> str:
        return f"rate of {target} = {label}"


class TwoClasses(_Classes):
    """Two classes, of which one is the event."""

    default_output = "woe"
    has_event = has_trend = True
    detail_columns = ("woe", "iv")
    description = "has 2 classes"

    @override
    def mean_columns(self, prefix: str = "") -> list[str]:
        return [f"{prefix or 'event'}_rate"]

    @override
    def axis_title(self, target: str, event: str | None) -> str:
        return self.phrase(target, event)


class ManyClasses(_Classes):
    """Three classes or more. A bin has a share of each."""

    default_output = "mean"
    has_event = has_trend = False
    detail_columns = ()

    @property
    @override
    def description(self) -> str:
        return f"has {len(self.classes)} classes"

    @override
    def mean_columns(self, prefix: str = "") -> list[str]:
        return [f"{prefix}_share_{label}".removeprefix("_") for label in self.classes]

    @override
    def axis_title(self, target: str, event: str | None) -> str:
        return f"share of each {target}"


class Continuous(TargetKind):
    """A number, which is scored by its squared error."""

    task = "regression"
    default_output = "mean"
    has_classes = has_event = False
    has_trend = True
    detail_columns = ("target_std",)
    mean_word, variation_word = "mean", "variance"
    metric = "r2"
    description = "is continuous"

    @override
    def mean_columns(self, prefix: str = "") -> list[str]:
        return [f"{prefix or 'target'}_mean"]

    @override
    def phrase(self, target: str, label: str | None) -> str:
        return f"mean of {target}"

    @override
    def axis_title(self, target: str, event: str | None) -> str:
        return f"mean {target}"


class NoTarget(TargetKind):
    """No target: rows are only counted."""

    task = None
    default_output = "mean"
    has_classes = has_event = has_trend = False
    detail_columns = ()
    mean_word, variation_word = "mean", ""
    description = "is absent"

    @override
    def mean_columns(self, prefix: str = "") -> list[str]:
        return []

    @override
    def phrase(self, target: str, label: str | None) -> str:
        return ""

    @override
    def axis_title(self, target: str, event: str | None) -> str:
        return ""


def kind_named(task: Task | None, labels: Sequence[str]) -> TargetKind:
    """Return the kind of a target with this `task`, whose classes have these `labels`."""
    match task:
        case "classification":
            return TwoClasses() if len(labels) == 2 else ManyClasses(tuple(labels))
        case "regression":
            return Continuous()
        case None:
            return NoTarget()
        case _:
            assert_never(task)
