"""A chart as the JSON of a Plotly figure. It takes no Plotly to write that."""

import html
from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np

from binsift import wording
from binsift.plots.chart import (
    INK,
    Axis,
    Bars,
    Boxes,
    Chart,
    Curve,
    HeatMap,
    Mark,
    Outline,
    ReferenceLines,
    Texts,
)

_MS_A_DAY = 86_400_000
# The low, middle and high colours of a heat map.
_BLUE_TO_RED = ("#2166AC", "#F7F7F7", "#B2182B")
_WHITE_TO_BLUE = ("#F7FBFF", "#6BAED6", "#08306B")


def as_json(chart: Chart) -> dict[str, Any]:
    """Return the `data` and `layout` of a Plotly figure, in types that `json.dumps` takes."""
    subtitle = _escape(wording.wrapped(chart.subtitle, 110))
    layout: dict[str, Any] = {
        "title": {"text": f"<b>{_escape(chart.title)}</b><br><sup>{subtitle}</sup>", "x": 0.5},
        "xaxis": _axis(chart.x),
        "yaxis": _axis(chart.y),
        "barmode": "overlay",
        "plot_bgcolor": "white",
        "legend": {"title": {"text": _escape(chart.legend)}, "x": 1.12 if chart.second else 1.02},
        "shapes": [],
    }
    if chart.second:
        layout["yaxis2"] = _axis(chart.second) | {"overlaying": "y", "side": "right"}
        layout["yaxis2"]["tickmode"] = "auto"
        layout["yaxis"]["showgrid"] = False
    if chart.has_colour_bar:
        layout["legend"] |= {"orientation": "h", "x": 0, "y": -0.2}
    data = []
    for mark in chart.marks:
        if isinstance(mark, ReferenceLines):
            layout["shapes"] += _line_shapes(mark, chart)
        else:
            entry = {"name": _escape(mark.name or ""), "showlegend": mark.name is not None}
            data.append(entry | {"yaxis": "y2" if mark.is_second else "y"} | _trace(mark, chart))
    return {"data": data, "layout": layout}


def _escape(text: str) -> str:
    """Return `text` for Plotly, which would read tags, and formulas between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("\n", "<br>")


def _values(values: Any, axis: Axis | None = None) -> Any:
    """Return numbers as lists, with None for NaN and infinity, and dates in milliseconds."""
    scaled = np.asarray(values, float) * (_MS_A_DAY if axis and axis.style == "date" else 1)
    return np.where(np.isfinite(scaled), scaled, np.array(None)).tolist()


def _axis(axis: Axis) -> dict[str, Any]:
    """Return Plotly's layout of an axis."""
    spec: dict[str, Any] = {"title": {"text": _escape(axis.title)}, "automargin": True}
    spec |= {"type": "date" if axis.style == "date" else "linear", "zeroline": False}
    spec |= {
        "gridcolor": "#E6E6E6",
        "showgrid": axis.names is None,
        "visible": axis.style != "none",
    }
    if axis.limits:
        spec["range"] = _values(axis.limits, axis)
    if axis.style == "percent":
        spec["tickformat"] = ".3~%"
    if axis.names is not None:
        names = [_escape(wording.shorten(name)) for name in axis.names]
        spec |= {"tickvals": _values(axis.positions), "ticktext": names}
    return spec


def _hover(at: Any, along: Axis, value_side: str) -> dict[str, Any]:
    """Return the properties that show a point's name on hovering, in place of its position."""
    if along.names is None:
        return {}
    names = dict(zip(_values(along.positions), along.names, strict=True))
    texts = [_escape(names.get(position, "")) for position in _values(at)]
    return {"hovertext": texts, "hoverinfo": f"{value_side}+text+name"}


@singledispatch
def _trace(mark: Mark, chart: Chart) -> dict[str, Any]:
    """Return Plotly's trace for a mark."""
    raise TypeError(mark)


@_trace.register
def _bars(mark: Bars, chart: Chart) -> dict[str, Any]:
    side, value_side, along = ("y", "x", chart.y) if mark.horizontal else ("x", "y", chart.x)
    trace = {
        "type": "bar",
        "orientation": "h" if mark.horizontal else "v",
        side: _values(mark.at, along),
        value_side: _values(mark.lengths),
        "base": _values(mark.base),
        "width": _values(mark.width, along),
        "marker": {"color": mark.colour, "opacity": mark.opacity},
    }
    if not mark.texts:
        return trace | _hover(mark.at, along, value_side)
    # Plotly would show where a stacked bar ends, and not its length.
    pairs = zip(mark.texts, mark.lengths, strict=True)
    texts = [_escape(f"{text}: {wording.percent(share)}") for text, share in pairs]
    return trace | {"hovertext": texts, "hoverinfo": "text+name"}


@_trace.register
def _curve(mark: Curve, chart: Chart) -> dict[str, Any]:
    mode = {"points": "markers", "line": "lines", "both": "lines+markers"}[mark.style]
    trace = {"type": "scatter", "mode": mode, "x": _values(mark.x, chart.x), "y": _values(mark.y)}
    if mark.low is not None and mark.high is not None:
        middle = np.asarray(mark.x if mark.horizontal else mark.y)
        ends = {"array": _values(mark.high - middle), "arrayminus": _values(middle - mark.low)}
        trace["error_x" if mark.horizontal else "error_y"] = {"type": "data", "width": 0, **ends}
    hover = _hover(mark.y, chart.y, "x") if mark.horizontal else _hover(mark.x, chart.x, "y")
    return trace | {"line": {"color": mark.colour}, "marker": {"color": mark.colour}, **hover}


@_trace.register
def _outline(mark: Outline, chart: Chart) -> dict[str, Any]:
    trace = {"x": _values(mark.x, chart.x), "y": _values(mark.y), "line": {"color": mark.colour}}
    return {"type": "scatter", "mode": "lines", "fill": "toself", "hoverinfo": "skip", **trace}


@_trace.register
def _boxes(mark: Boxes, chart: Chart) -> dict[str, Any]:
    names = ("lowerfence", "q1", "median", "q3", "upperfence")
    five = _values(mark.five_numbers.T, chart.x if mark.horizontal else chart.y)
    return {
        "type": "box",
        "orientation": "h" if mark.horizontal else "v",
        "y" if mark.horizontal else "x": _values(mark.at),
        **dict(zip(names, five, strict=True)),
        "width": mark.width,
        "line": {"color": INK if mark.colour == "white" else mark.colour},
    }


@_trace.register
def _heat(mark: HeatMap, chart: Chart) -> dict[str, Any]:
    trace: dict[str, Any] = {"type": "heatmap", "z": _values(mark.values), "showlegend": False}
    for side, axis, count in zip("yx", (chart.y, chart.x), mark.values.shape, strict=True):
        low, high = sorted(axis.limits or (0, 1))
        trace[side] = _values(np.linspace(low, high, count + 1), axis)
    trace |= {"zmin": float(mark.limits[0]), "zmax": float(mark.limits[1]), "hoverongaps": False}
    shades = _BLUE_TO_RED if mark.diverges else _WHITE_TO_BLUE
    trace["colorscale"] = [[step / 2, shade] for step, shade in enumerate(shades)]
    if mark.texts is not None:
        trace |= {"text": [[*map(_escape, row)] for row in mark.texts], "texttemplate": "%{text}"}
    if not mark.scale:
        return trace | {"showscale": False}
    scale = _axis(mark.scale)
    return trace | {
        "colorbar": {key: scale[key] for key in ("title", "tickformat") if key in scale}
    }


@_trace.register
def _notes(mark: Texts, chart: Chart) -> dict[str, Any]:
    trace = {
        "x": _values(mark.x, chart.x),
        "y": _values(mark.y),
        "text": [*map(_escape, mark.texts)],
    }
    align = "middle center" if mark.is_centred else "middle right"
    style = {"textposition": align, "textfont": {"color": mark.colour}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "text", **trace, **style}


def _line_shapes(mark: ReferenceLines, chart: Chart) -> Iterator[dict[str, Any]]:
    """Yield a shape for each line. Plotly keeps shapes in the layout, apart from traces."""
    side, across = ("x", "y") if mark.vertical else ("y", "x")
    labels = mark.spaced_texts(*(chart.x.limits or (0, 1)))
    for number, at in enumerate(_values(mark.at, chart.x if mark.vertical else None)):
        if at is not None:
            text = _escape(labels[number]) if labels else ""
            yield {
                "type": "line",
                f"{side}0": at,
                f"{side}1": at,
                f"{side}ref": f"{side}2" if mark.is_second else side,
                f"{across}0": 0,
                f"{across}1": 1,
                f"{across}ref": "paper",
                "line": {"color": mark.colour, "dash": "dash", "width": 1},
                "label": {"text": text, "textposition": "end", "font": {"size": 10}},
                "name": _escape(mark.name or ""),
                "showlegend": mark.name is not None and number == 0,
            }
