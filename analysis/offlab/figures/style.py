"""The look that every figure shares."""

import io
import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from offlab.files import naming

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
PNG_DPI = 130
TITLE_LETTERS = 55  # fit over a panel

mpl.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.alpha": 0.25,
        "font.size": 10,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "savefig.dpi": PNG_DPI,
        "text.hinting": "none",  # the PNG and the PDF share a layout, so their text must match
        "text.parse_math": False,  # a device's name is text, whatever it holds
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
    }
)


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def marker(index: int) -> str:
    """Past the palette's end colours repeat, each with another marker."""
    return MARKERS[(index + index // len(PALETTE)) % len(MARKERS)]


def new_figure(width: float = 7.0, height: float = 4.4) -> Figure:
    figure = Figure(figsize=(width, height), dpi=PNG_DPI, layout="constrained")
    FigureCanvasAgg(figure)  # without one, measuring each text makes a new image
    return figure


def _wrap_as_text(figure: Figure) -> None:
    """matplotlib's own wrapping takes $…$ for a formula, whatever parse_math says."""
    for title in (*figure.texts, *(axes.title for axes in figure.axes)):
        if title.get_wrap() and "$" in title.get_text():
            lines = (textwrap.fill(line, TITLE_LETTERS) for line in title.get_text().splitlines())
            title.set(wrap=False, text="\n".join(lines))


def save(figure: Figure, stem: Path) -> Path:
    """Writes STEM.png and STEM.pdf, the same bytes for the same figure, and returns the first."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    png, pdf = (stem.with_name(f"{stem.name}.{ending}") for ending in ("png", "pdf"))
    _wrap_as_text(figure)
    figure.set_dpi(PNG_DPI)
    canvas: Any = FigureCanvasAgg(figure)  # its methods are not annotated
    canvas.draw()  # savefig would draw twice, once for the layout
    # 256 colours look the same in a third of the bytes.
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    with naming(png):
        pixels.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(png)
    figure.set_layout_engine(None)  # the PDF keeps the layout just found
    drawn = io.BytesIO()  # matplotlib meets a full disk again as it cleans up
    figure.savefig(drawn, format="pdf", metadata={"CreationDate": None})
    with naming(pdf):
        pdf.write_bytes(drawn.getvalue())
    return png
