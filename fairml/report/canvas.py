"""One small matplotlib panel as SVG. Importing this module imports matplotlib."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fairml.report import words

INK = "#1c2330"
GREY = "#7b8494"
BAND = "#dcebe0"
# Each style differs in shape as well as in colour: marker, its sign in a legend, colour.
STYLES = (
    ("o", "●", "#0b62a4"),
    ("s", "■", "#c8500a"),
    ("^", "▲", "#08805f"),
    ("D", "◆", "#a8478a"),
    ("v", "▼", "#8a6d00"),
    ("P", "✚", "#5a48b8"),
    (">", "▶", "#2791b5"),
    ("<", "◀", "#a02c2c"),
)
# In points. Panels are small, so that their text is still legible on a phone.
WIDTH, HEIGHT = 330, 236
_FRAME = (0.185, 0.16, 0.785, 0.78)
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairml",
    # A `$` in a user's text stays a dollar sign.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-3, 5),
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.facecolor": "white",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e6e9ee",
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}


def panel(across: str, up: str, draw: Callable[[Axes], None]) -> tuple[str, bytes]:
    """Draw on fresh axes; gives a description of the panel and its SVG."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # Text stays text in the SVG, so the reader's own fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(WIDTH / 72, HEIGHT / 72), dpi=72, facecolor="white")
        axes = figure.add_axes(_FRAME)
        axes.locator_params(nbins=5)
        axes.set_xlabel(words.printable(across), size=_fitting(across, WIDTH * 0.8))
        axes.set_ylabel(words.printable(up), size=_fitting(up, HEIGHT * 0.9))
        # Fixed places spare matplotlib from measuring the tick labels.
        axes.xaxis.set_label_coords(0.5, -0.125)
        axes.yaxis.set_label_coords(-0.175, 0.5)
        draw(axes)
        buffer = io.BytesIO()
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return f"Plot of {up} against {across}", buffer.getvalue()


def _fitting(label: str, room: float) -> float:
    """A font size at which a label fits; a letter is about half as wide as its size."""
    return max(min(9, room / (0.54 * len(label))), 5)


def shade(axes: Axes, band: words.Range | None, ideal: float | None, *, upright: bool) -> None:
    """Shade a range and dash the ideal, along x if `upright`. Call it after the data is drawn."""
    start, end = axes.get_xlim() if upright else axes.get_ylim()
    marks = [value for value in (*(band or ()), ideal) if value is not None]
    margin = 0.03 * (max([end, *marks]) - min([start, *marks]))
    start, end = min([start, *marks]) - margin, max([end, *marks]) + margin
    if band:
        # An open end runs out of sight, so that its edge does not look like a bound.
        low = 2 * start - end if band[0] is None else band[0]
        high = 2 * end - start if band[1] is None else band[1]
        fill = axes.axvspan if upright else axes.axhspan
        fill(low, high, facecolor=BAND, edgecolor="#6f9f7d", linewidth=0.6, zorder=0)
    if ideal is not None:
        line = axes.axvline if upright else axes.axhline
        line(ideal, color=GREY, linestyle="--", linewidth=0.8, zorder=1)
    (axes.set_xlim if upright else axes.set_ylim)(start, end)
