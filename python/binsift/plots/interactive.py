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
    Heat,
    Mark,
    Notes,
    Outline,
    ReferenceLines,
)

_MS_A_DAY = 86_400_000


def as_json(chart: Chart) -> dict[str, Any]:
    """`data` and `layout`, in types that `json.dumps` takes."""
    title = (
        f"<b>{_text(chart.title)}</b><br><sup>{_text(wording.wrapped(chart.subtitle, 110))}</sup>"
    )
    layout: dict[str, Any] = {
        "title": {"text": title, "x": 0.5},
        "xaxis": _axis(chart.x),
        "yaxis": _axis(chart.y),
        "barmode": "overlay",
        "plot_bgcolor": "white",
        "legend": {"title": {"text": _text(chart.legend)}, "x": 1.12 if chart.second else 1.02},
        "shapes": [],
    }
    if chart.second:
        layout["yaxis2"] = _axis(chart.second) | {"overlaying": "y", "side": "right"}
        layout["yaxis2"]["tickmode"] = "auto"
        layout["yaxis"]["showgrid"] = False
    if any(isinstance(mark, Heat) and mark.scale for mark in chart.marks):
        layout["legend"] |= {"orientation": "h", "x": 0, "y": -0.2}
    data = []
    for mark in chart.marks:
        if isinstance(mark, ReferenceLines):
            layout["shapes"] += _mappings(mark, chart)
        else:
            own = {"name": _text(mark.name or ""), "showlegend": mark.name is not None}
            data.append(own | {"yaxis": "y2" if mark.is_second else "y"} | _trace(mark, chart))
    return {"data": data, "layout": layout}


def _text(text: str) -> str:
    """Plotly reads tags, and formulas between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("\n", "<br>")


def _values(values: Any, axis: Axis | None = None) -> Any:
    scaled = np.asarray(values, float) * (_MS_A_DAY if axis and axis.style == "date" else 1)
    return np.where(np.isfinite(scaled), scaled, np.array(None)).tolist()


def _axis(axis: Axis) -> dict[str, Any]:
    own: dict[str, Any] = {"title": {"text": _text(axis.title)}, "automargin": True}
    own |= {"type": "date" if axis.style == "date" else "linear", "zeroline": False}
    own |= {"gridcolor": "#E6E6E6", "showgrid": axis.names is None, "visible": axis.style != "none"}
    if axis.limits:
        own["range"] = _values(axis.limits, axis)
    if axis.style == "percent":
        own["tickformat"] = ".3~%"
    if axis.names is not None:
        names = [_text(wording.short(name)) for name in axis.names]
        own |= {"tickvals": _values(axis.places), "ticktext": names}
    return own


def _hover(at: Any, along: Axis, value: str) -> dict[str, Any]:
    """A place on an axis of names means nothing to the reader; its name does."""
    if along.names is None:
        return {}
    names = dict(zip(_values(along.places), along.names, strict=True))
    texts = [_text(names.get(place, "")) for place in _values(at)]
    return {"hovertext": texts, "hoverinfo": f"{value}+text+name"}


@singledispatch
def _trace(mark: Mark, chart: Chart) -> dict[str, Any]:
    raise TypeError(mark)


@_trace.register
def _bars(mark: Bars, chart: Chart) -> dict[str, Any]:
    (place, value), along = ("yx", chart.y) if mark.flat else ("xy", chart.x)
    own = {
        "type": "bar",
        "orientation": "h" if mark.flat else "v",
        place: _values(mark.at, along),
        value: _values(mark.lengths),
        "base": _values(mark.base),
        "width": _values(mark.width, along),
        "marker": {"color": mark.colour, "opacity": mark.opacity},
    }
    if not mark.texts:
        return own | _hover(mark.at, along, value)
    # Plotly would show where a stacked bar ends, and not its length.
    pairs = zip(mark.texts, mark.lengths, strict=True)
    texts = [_text(f"{text}: {wording.percent(share)}") for text, share in pairs]
    return own | {"hovertext": texts, "hoverinfo": "text+name"}


@_trace.register
def _curve(mark: Curve, chart: Chart) -> dict[str, Any]:
    mode = {"points": "markers", "line": "lines", "both": "lines+markers"}[mark.style]
    own = {"type": "scatter", "mode": mode, "x": _values(mark.x, chart.x), "y": _values(mark.y)}
    if mark.low is not None and mark.high is not None:
        middle = np.asarray(mark.x if mark.flat else mark.y)
        ends = {"array": _values(mark.high - middle), "arrayminus": _values(middle - mark.low)}
        own["error_x" if mark.flat else "error_y"] = {"type": "data", "width": 0, **ends}
    hover = _hover(mark.y, chart.y, "x") if mark.flat else _hover(mark.x, chart.x, "y")
    return own | {"line": {"color": mark.colour}, "marker": {"color": mark.colour}, **hover}


@_trace.register
def _outline(mark: Outline, chart: Chart) -> dict[str, Any]:
    own = {"x": _values(mark.x, chart.x), "y": _values(mark.y), "line": {"color": mark.colour}}
    return {"type": "scatter", "mode": "lines", "fill": "toself", "hoverinfo": "skip", **own}


@_trace.register
def _boxes(mark: Boxes, chart: Chart) -> dict[str, Any]:
    names = ("lowerfence", "q1", "median", "q3", "upperfence")
    five = _values(mark.five.T, chart.x if mark.flat else chart.y)
    return {
        "type": "box",
        "orientation": "h" if mark.flat else "v",
        "y" if mark.flat else "x": _values(mark.at),
        **dict(zip(names, five, strict=True)),
        "width": mark.width,
        "line": {"color": INK if mark.colour == "white" else mark.colour},
    }


@_trace.register
def _heat(mark: Heat, chart: Chart) -> dict[str, Any]:
    own: dict[str, Any] = {"type": "heatmap", "z": _values(mark.values), "showlegend": False}
    for side, axis, count in zip("yx", (chart.y, chart.x), mark.values.shape, strict=True):
        low, high = sorted(axis.limits or (0, 1))
        own[side] = _values(np.linspace(low, high, count + 1), axis)
    own |= {"zmin": float(mark.limits[0]), "zmax": float(mark.limits[1]), "hoverongaps": False}
    shades = (
        ["#2166AC", "#F7F7F7", "#B2182B"] if mark.diverges else ["#F7FBFF", "#6BAED6", "#08306B"]
    )
    own["colorscale"] = [[place / 2, shade] for place, shade in enumerate(shades)]
    if mark.texts is not None:
        own |= {"text": [[*map(_text, row)] for row in mark.texts], "texttemplate": "%{text}"}
    scale = mark.scale and {
        k: v for k, v in _axis(mark.scale).items() if k in ("title", "tickformat")
    }
    return own | ({"colorbar": scale} if scale else {"showscale": False})


@_trace.register
def _notes(mark: Notes, chart: Chart) -> dict[str, Any]:
    own = {"x": _values(mark.x, chart.x), "y": _values(mark.y), "text": [*map(_text, mark.texts)]}
    place = "middle center" if mark.is_centred else "middle right"
    look = {"textposition": place, "textfont": {"color": mark.colour}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "text", **own, **look}


def _mappings(mark: ReferenceLines, chart: Chart) -> Iterator[dict[str, Any]]:
    own, other = "xy" if mark.upright else "yx"
    labels = mark.spaced(*(chart.x.limits or (0, 1)))
    for number, at in enumerate(_values(mark.at, chart.x if mark.upright else None)):
        if at is not None:
            text = _text(labels[number]) if labels else ""
            yield {
                "type": "line",
                f"{own}0": at,
                f"{own}1": at,
                f"{own}ref": own + "2" * mark.is_second,
                f"{other}0": 0,
                f"{other}1": 1,
                f"{other}ref": "paper",
                "line": {"color": mark.colour, "dash": "dash", "width": 1},
                "label": {"text": text, "textposition": "end", "font": {"size": 10}},
                "name": _text(mark.name or ""),
                "showlegend": mark.name is not None and number == 0,
            }
