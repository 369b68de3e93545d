"""Observed operational intensity beside the model's, from a record of `offlab likwid`."""

from matplotlib.figure import Figure

from offlab.figures import style
from offlab.records import Record
from offlab.records.record import Counters, Region


def intensities(region: Region) -> dict[str, float | None]:
    return {"model": region.model.intensity if region.model else None, "observed": region.intensity}


def counters_figure(record: Record, counters: Counters) -> Figure:
    regions = counters.regions
    figure = style.new_figure(7.5, 1.7 + 0.6 * len(regions))
    axes = figure.subplots()
    for index, name in enumerate(("model", "observed")):
        values = [intensities(region)[name] for region in regions]
        rows = [row + 0.38 * index - 0.19 for row in range(len(regions))]
        bars = axes.barh(rows, [value or 0 for value in values], 0.34, label=name,
                         color=style.PALETTE[index], hatch="//" * index)  # fmt: skip
        axes.bar_label(
            bars,
            [f"{v:.3g}" if v else f"{name}: unavailable" for v in values],
            padding=3,
        )
    axes.set_yticks(range(len(regions)), [region.name for region in regions])
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.grid(axis="y", visible=False)
    axes.set_xlabel("operational intensity (flop/byte)")
    size = f", N = {record.size:,}" if record.size else ""
    figure.suptitle(f"{record.workload}{size}, {counters.source} counts\n{record.device.name}")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
