"""A profiled program's regions under the card's roofs, by their counted flops and bytes."""

from matplotlib.figure import Figure

from offlab.figures import roofline, style
from offlab.model.roofs import Roof
from offlab.profile.schema import Profile
from offlab.words import percent, place_text


def counted_roofline_figure(profile: Profile) -> Figure:
    figure = style.new_figure(9, 4.6)
    axes = figure.subplots()
    points = [point for point in profile.roofline if point.flop_rate and point.byte_rate]
    roofs = {
        name: Roof(name, value, "B/s" if name == "memory" else "flop/s")
        for name, value in profile.ceilings.items()
    }
    memory, peaks = roofs.pop("memory", None), sorted(roofs.values(), key=lambda roof: roof.value)
    intensities = [point.flop_rate / (point.byte_rate or 1) for point in points]
    roofline.set_limits(axes, intensities, [point.flop_rate for point in points], peaks, memory)
    roofline.draw_roofs(axes, peaks, memory)
    for index, (point, intensity) in enumerate(zip(points, intensities, strict=True)):
        region = profile.regions[point.region]
        place = place_text(region.file, region.line, region.function)
        axes.plot(
            intensity, point.flop_rate / roofline.GIGA, style.marker(index),
            color=style.colour(index), label=f"at {place}: {percent(point.share)} of {point.roof}",
        )  # fmt: skip
    figure.legend(loc="outside right upper", fontsize=8)
    axes.set_title(f"Counted flops and DRAM bytes: {', '.join(profile.devices)}")
    return figure
