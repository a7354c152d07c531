"""What a figure shows, in plain values that any library can draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

type Numbers = Sequence[float] | NDArray[Any]

# Okabe and Ito's colours, which colour-blind readers tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
GREY, PALE, INK = "#8C8C8C", "#CFD8DF", "#222222"
COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", RED, "#F0E442", "#555555")


@dataclass(frozen=True)
class Axis:
    """With `names`, it has a place for each: 0, 1, ..., unless they stand `at` others."""

    title: str = ""
    style: Literal["number", "percent", "date", "none"] = "number"
    limits: tuple[float, float] | None = None
    names: Sequence[str] | None = None
    at: Numbers | None = None
    # Longer names of a vertical axis are shortened.
    letters: int = 48

    @classmethod
    def across(cls, names: Sequence[str], title: str = "") -> Axis:
        return cls(title, limits=(-0.5, max(1, len(names)) - 0.5), names=names)

    @classmethod
    def down(cls, names: Sequence[str], title: str = "") -> Axis:
        """The first name is at the top."""
        return cls(title, limits=(max(1, len(names)) - 0.5, -0.5), names=names)

    @property
    def places(self) -> Numbers:
        return range(len(self.names or ())) if self.at is None else self.at


@dataclass(frozen=True, kw_only=True)
class Mark:
    colour: str = BLUE
    # Its entry in the legend.
    name: str | None = None
    # Whether it goes by the chart's second vertical axis.
    is_second: bool = False


@dataclass(frozen=True)
class Bars(Mark):
    """Upright, or lying `flat`."""

    at: Numbers
    lengths: Numbers
    base: Numbers | float = 0
    width: Numbers | float = 0.8
    flat: bool = False
    opacity: float = 1
    # What each stands for, where the reader can point at it.
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class Curve(Mark):
    """Points, a line that breaks at NaN, or both. An interval is a band about a bare line."""

    x: Numbers
    y: Numbers
    style: Literal["points", "line", "both"] = "both"
    low: Numbers | None = None
    high: Numbers | None = None
    # Whether the interval lies along x.
    flat: bool = False


@dataclass(frozen=True)
class Outline(Mark):
    """A filled shape."""

    x: Numbers
    y: Numbers


@dataclass(frozen=True)
class Boxes(Mark):
    """`five` has a row a box: the end of a whisker, the quartiles, and the other end."""

    at: Numbers
    five: NDArray[Any]
    flat: bool = False
    width: float = 0.6


@dataclass(frozen=True)
class Heat(Mark):
    """A row of `values` for each place of y. They fill the cells of names, or else the limits."""

    values: NDArray[Any]
    limits: tuple[float, float]
    # Blue and red about the middle of the limits; or else from white to blue.
    diverges: bool = False
    # The colour bar, if there is one.
    scale: Axis | None = None
    texts: Sequence[Sequence[str]] | None = None
    is_bold: NDArray[Any] | None = None
    # The colour of NaN.
    blank: str = "#E4E4E4"


@dataclass(frozen=True)
class Notes(Mark):
    """Texts that are centred on points, or start to their right."""

    x: Numbers
    y: Numbers
    texts: Sequence[str]
    is_centred: bool = False


@dataclass(frozen=True)
class ReferenceLines(Mark):
    """Dashed lines right across, at values of y; if `upright`, of x, with `texts` at their tops."""

    at: Numbers
    upright: bool = False
    texts: Sequence[str] = ()

    def spaced(self, left: float, right: float, room: float = 0.03) -> list[str]:
        """The texts, blank where one would lack its share of an axis with these ends."""
        kept, free = [], left
        for at, text in zip(self.at, self.texts, strict=False):
            kept.append(text if free <= at <= right else "")
            if kept[-1]:
                # At the left end, a text stands on the other side of its line.
                free = max(at, left + room * (right - left)) + room * (right - left)
        return kept


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    # In inches, without what stands around it.
    size: tuple[float, float] = (6.0, 3.4)
    second: Axis | None = None
    legend: str = ""


@dataclass(frozen=True)
class Panels:
    """Charts in so many `columns`."""

    title: str
    subtitle: str
    charts: Sequence[Chart]
    columns: int = 3
    shares_legend: bool = True
