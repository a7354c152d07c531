"""A chart as a matplotlib figure, or as an image for a page."""

import io
import threading
import warnings
from typing import Any

from binsift.errors import UnsupportedTypeError
from binsift.optional import is_instance, needs
from binsift.plots.chart import Chart, Panels

# Saving text as text takes a setting that all threads share.
_SAVING = threading.Lock()
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "binsift", "svg.image_inline": True}
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))


def draw(plot: Chart | Panels, ax: Any = None) -> Any:
    """Draw `plot` on `ax` or in a new figure. Return a chart's axes, or the figure of panels."""
    needs("matplotlib", "plotting")
    from binsift.plots import layout

    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(facecolor="white")
        first_ax = layout.draw_on_figure(plot, figure)
        return first_ax if isinstance(plot, Chart) else figure
    if not is_instance(ax, "matplotlib.axes", "Axes"):
        raise UnsupportedTypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    if isinstance(plot, Chart):
        layout.draw_on_axes(plot, ax)
        return ax
    layout.draw_on_figure(plot, ax.figure, ax)
    return ax.figure


def svg(plot: Chart | Panels) -> bytes:
    """Return `plot` as an SVG image.

    Its text is left to the browser, whose fonts have letters that matplotlib's may lack.
    """
    matplotlib = needs("matplotlib", "a report")
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from binsift.plots import layout

    with _SAVING, matplotlib.rc_context(_SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, image = Figure(facecolor="white"), io.BytesIO()
        FigureCanvasAgg(figure)
        layout.draw_on_figure(plot, figure)
        figure.savefig(image, format="svg", metadata=_NO_METADATA)
    return image.getvalue()
