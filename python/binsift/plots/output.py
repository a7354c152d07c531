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


def plotted(shown: Chart | Panels, ax: Any = None) -> Any:
    """The axes of a chart, or the figure of panels."""
    needs("matplotlib", "plotting")
    from binsift.plots import layout

    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(facecolor="white")
        axes = layout.on_figure(shown, figure)
        return axes[0] if isinstance(shown, Chart) else figure
    if not is_instance(ax, "matplotlib.axes", "Axes"):
        raise UnsupportedTypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    if isinstance(shown, Chart):
        return layout.on_axes(shown, ax)
    layout.on_figure(shown, ax.figure, ax)
    return ax.figure


def svg(shown: Chart | Panels) -> bytes:
    """Its text is left to the browser, whose fonts have letters that matplotlib's may lack."""
    matplotlib = needs("matplotlib", "a report")
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from binsift.plots import layout

    with _SAVING, matplotlib.rc_context(_SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, image = Figure(facecolor="white"), io.BytesIO()
        FigureCanvasAgg(figure)
        layout.on_figure(shown, figure)
        figure.savefig(
            image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return image.getvalue()
