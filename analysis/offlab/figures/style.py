"""The look that every figure shares."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
PNG_DPI = 130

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


def save(figure: Figure, stem: Path) -> Path:
    """Writes STEM.png and STEM.pdf, the same bytes for the same figure, and returns the first."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    png = stem.with_name(f"{stem.name}.png")
    figure.set_dpi(PNG_DPI)
    canvas: Any = FigureCanvasAgg(figure)  # its methods are not annotated
    canvas.draw()  # savefig would draw twice, once for the layout
    # 256 colours look the same in a third of the bytes.
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    pixels.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(png)
    figure.set_layout_engine(None)  # the PDF keeps the layout just found
    figure.savefig(stem.with_name(f"{stem.name}.pdf"), metadata={"CreationDate": None})
    return png
