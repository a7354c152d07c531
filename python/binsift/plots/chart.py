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
    """One axis of a chart, or the scale of a colour bar.

    Attributes:
        title: The text beside it.
        style: How its ticks are written. Dates are days since 1970, and "none" hides the axis.
        limits: The values at its two ends; by default, those that fit the marks.
        names: Labels to show in place of numbers.
        at: The positions of `names`; by default 0, 1 and so on.
        max_name_width: The width to which the names on a vertical axis are shortened.
    """

    title: str = ""
    style: Literal["number", "percent", "date", "none"] = "number"
    limits: tuple[float, float] | None = None
    names: Sequence[str] | None = None
    at: Numbers | None = None
    max_name_width: int = 48

    @classmethod
    def across(cls, names: Sequence[str], title: str = "") -> Axis:
        """Return a horizontal axis of `names`, with the first at the left."""
        return cls(title, limits=(-0.5, max(1, len(names)) - 0.5), names=names)

    @classmethod
    def down(cls, names: Sequence[str], title: str = "") -> Axis:
        """Return a vertical axis of `names`, with the first at the top."""
        return cls(title, limits=(max(1, len(names)) - 0.5, -0.5), names=names)

    @property
    def positions(self) -> Numbers:
        """The position of each name."""
        return range(len(self.names or ())) if self.at is None else self.at


@dataclass(frozen=True, kw_only=True)
class Mark:
    """The base of everything that is drawn inside a chart."""

    colour: str = BLUE
    # Its entry in the legend.
    name: str | None = None
    # Whether it goes by the chart's second vertical axis.
    is_second: bool = False


@dataclass(frozen=True)
class Bars(Mark):
    """Bars centred `at` positions, which rise from `base`; horizontal if `horizontal`."""

    at: Numbers
    lengths: Numbers
    base: Numbers | float = 0
    width: Numbers | float = 0.8
    horizontal: bool = False
    opacity: float = 1
    # What each bar stands for, which Plotly shows on hovering, with its length as a percentage.
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class Curve(Mark):
    """Points, a line that breaks at NaN, or both.

    An interval from `low` to `high` is a band about a bare line, and else a stroke at each point.
    """

    x: Numbers
    y: Numbers
    style: Literal["points", "line", "both"] = "both"
    low: Numbers | None = None
    high: Numbers | None = None
    # Whether the interval lies along x.
    horizontal: bool = False


@dataclass(frozen=True)
class Outline(Mark):
    """A filled polygon, such as a violin."""

    x: Numbers
    y: Numbers


@dataclass(frozen=True)
class Boxes(Mark):
    """Box plots centred `at` positions; horizontal if `horizontal`."""

    at: Numbers
    # A row for each box: the end of a whisker, the three quartiles, and the other end.
    five_numbers: NDArray[Any]
    horizontal: bool = False
    width: float = 0.6


@dataclass(frozen=True)
class HeatMap(Mark):
    """A heat map, with a row of `values` for each position on y.

    Its cells fill the chart, and so line up with the names of its axes, if they have any.
    """

    values: NDArray[Any]
    # The values at the two ends of the colour scale.
    limits: tuple[float, float]
    # Blue and red about the middle of the limits; or else from white to blue.
    diverges: bool = False
    # The colour bar, if there is one.
    scale: Axis | None = None
    # The text in each cell, and whether it is bold.
    texts: Sequence[Sequence[str]] | None = None
    is_bold: NDArray[Any] | None = None
    # The colour of NaN.
    blank: str = "#E4E4E4"


@dataclass(frozen=True)
class Texts(Mark):
    """Texts that are centred on points, or start to their right."""

    x: Numbers
    y: Numbers
    texts: Sequence[str]
    is_centred: bool = False


@dataclass(frozen=True)
class ReferenceLines(Mark):
    """Dashed lines across the chart at values of y; if `vertical`, of x, with `texts` on top."""

    at: Numbers
    vertical: bool = False
    texts: Sequence[str] = ()

    def spaced_texts(self, left: float, right: float, room: float = 0.03) -> list[str]:
        """Return `texts`, blank where one is off the axis or too near the one before.

        The axis runs from `left` to `right`, and each text needs the share `room` of it.
        """
        texts, free_from, gap = [], left, room * (right - left)
        for at, text in zip(self.at, self.texts, strict=False):
            texts.append(text if free_from <= at <= right else "")
            if texts[-1]:
                # At the left end, a text stands on the other side of its line.
                free_from = max(at, left + gap) + gap
        return texts


@dataclass(frozen=True)
class Chart:
    """One plot: its titles, its axes and its marks, which are drawn in order."""

    title: str
    subtitle: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    # The width and height in inches, without titles, labels and legend.
    size: tuple[float, float] = (6.0, 3.4)
    # A second vertical axis, on the right.
    second: Axis | None = None
    # The title of the legend.
    legend: str = ""

    @property
    def has_colour_bar(self) -> bool:
        """Whether a colour bar stands to the right of the chart."""
        return any(isinstance(mark, HeatMap) and mark.scale for mark in self.marks)


@dataclass(frozen=True)
class Panels:
    """Several charts under one title, in a grid of `columns`."""

    title: str
    subtitle: str
    charts: Sequence[Chart]
    columns: int = 3
    shares_legend: bool = True
