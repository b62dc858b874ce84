"""The look that all figures share, and their way into a page."""

import base64
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from hydro_tasks.reporting.direction import as_own_line

INK, MUTED, RULE, ACCENT = "#1b2a35", "#566672", "#d8dfe4", "#14607f"

# Okabe and Ito's colours, which colour-blind readers can tell apart. Vary the marker too.
SERIES_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
SERIES_MARKERS = ("o", "s", "^", "D", "v", "P", "X")

# Each class of the irrigation index has a colour and a shape.
CLASS_COLOURS = {
    "severe": "#8f1d21",
    "high": "#e5732a",
    "moderate": "#f0cf65",
    "low": "#86bcdb",
    "none": "#1f5f99",
    "unrated": "#b4bdc4",
}
CLASS_MARKERS = dict(zip(CLASS_COLOURS, "vDs^oX", strict=True))
CLASS_SIGNS = dict(zip(CLASS_COLOURS, "▼◆■▲●×", strict=True))

# All threads share matplotlib's settings and fonts.
_DRAWING = RLock()
_SVG_LINE = re.compile(r"(<text [^>]*>)([^<]+)")
_STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a site's name is text
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={SERIES_COLOURS})",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "wellwatch",  # the same figure gives the same bytes
}


@dataclass(frozen=True)
class Picture:
    """A figure as the `src` and `alt` of an image, where nothing in it can run."""

    src: str
    alt: str


@contextmanager
def canvas(width_in: float = 4.8, height_in: float = 3.6) -> Iterator[Figure]:
    """A figure in the house style. Draw and export it inside the block.

    The default width stays legible on a phone, and fills half of a wide page.
    """
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # In an SVG the reader's own fonts draw the scripts that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield Figure(figsize=(width_in, height_in), layout="constrained")


def picture(figure: Figure, alt: str) -> Picture:
    """The figure as SVG. Draw thousands of points with `rasterized=True` to keep it small."""
    svg = io.StringIO()
    figure.savefig(svg, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Type")))
    # matplotlib shapes and orders Arabic itself, but in an SVG leaves that to the browser, which
    # takes each line to run from left to right.
    text = _SVG_LINE.sub(lambda line: line[1] + as_own_line(line[2]), svg.getvalue())
    return Picture(f"data:image/svg+xml;base64,{base64.b64encode(text.encode()).decode()}", alt)


def one_line(text: str, width: int = 200) -> str:
    """A user's text with no line break or control character, cut to `width` characters."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= width else text[: width - 1] + "…"
