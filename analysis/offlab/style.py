"""The look that every figure shares."""

import io
from pathlib import Path

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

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
        "savefig.dpi": 130,
        "text.parse_math": False,  # a device's name is text, whatever it holds
    }
)


def new_figure(width: float = 7.0, height: float = 4.4) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def save(figure: Figure, stem: Path) -> Path:
    """Writes STEM.png and STEM.pdf, the same bytes for the same figure, and returns the first."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    png = stem.with_name(f"{stem.name}.png")
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", pil_kwargs={"compress_level": 0})
    # 256 colours look the same in a third of the bytes.
    pixels = Image.open(drawn).convert("RGB")
    pixels.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(png)
    figure.savefig(stem.with_name(f"{stem.name}.pdf"), metadata={"CreationDate": None})
    return png
