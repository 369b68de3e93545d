"""Labels for crowded points, each where it covers nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

Points = NDArray[np.float64]

DISTANCES = (6, 11, 17, 24, 32, 42, 54, 68, 84, 104, 130, 160)  # typographic points
ANGLES = np.radians(np.arange(0, 360, 15))
MARKER_RADIUS = 4.5
# What it costs to cover each thing, against 1 for each point of distance.
COVERS_TEXT, COVERS_MARKER, COVERS_LINE = 10_000, 3_000, 150
SEEMS_ANOTHERS = 12  # and to stand close beside another point


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float


def count_inside(boxes: Points, points: Points, margin: float = 0) -> NDArray[np.int64]:
    """For each box (x0, y0, x1, y1), how many points lie in it."""
    left, bottom, right, top = (boxes + margin * np.array([-1, -1, 1, 1])).T[:, :, None]
    x, y = points.T
    return np.asarray(((x >= left) & (x <= right) & (y >= bottom) & (y <= top)).sum(axis=1))


def count_overlaps(boxes: Points, others: Points) -> NDArray[np.int64]:
    meet = (boxes[:, None, :2] < others[:, 2:]) & (boxes[:, None, 2:] > others[:, :2])
    return np.asarray(meet.all(axis=2).sum(axis=1))


def leader_crossings(anchor: Points, tips: Points, others: Points) -> NDArray[np.int64]:
    """For each tip, how many boxes the line to it from the anchor runs through."""
    along = anchor + np.linspace(0.1, 1, 16)[:, None, None] * (tips - anchor)
    x, y = along[..., :1], along[..., 1:]
    left, bottom, right, top = others.T
    inside = (x > left) & (x < right) & (y > bottom) & (y < top)
    return np.asarray(inside.any(axis=0).sum(axis=1))


class Labeller:
    """Places labels greedily, in pixels. The figure's layout must be final."""

    def __init__(self, axes: Axes, markers: Points, lines: Points, texts: Sequence[Text]) -> None:
        self.axes = axes
        self.pixels = axes.figure.dpi / 72
        self.markers = axes.transData.transform(markers)
        self.lines = axes.transData.transform(lines)
        self.taken = np.array([text.get_window_extent().extents for text in texts]).reshape(-1, 4)

    def best_place(self, anchor: Points, size: Points) -> tuple[Points, Points, float]:
        """The box, the point on its edge that faces the anchor, and their distance."""
        distance = np.repeat(DISTANCES, len(ANGLES))
        heading = np.tile(np.column_stack((np.cos(ANGLES), np.sin(ANGLES))), (len(DISTANCES), 1))
        tips = anchor + heading * distance[:, None] * self.pixels
        centres = tips + np.clip(3 * heading, -1, 1) * size / 2
        boxes = np.hstack((centres - size / 2, centres + size / 2))
        frame = self.axes.get_window_extent().extents
        outside = (boxes[:, :2] < frame[:2]).any(axis=1) | (boxes[:, 2:] > frame[2:]).any(axis=1)
        strangers = self.markers[np.linalg.norm(self.markers - anchor, axis=1) > 3 * self.pixels]
        cost = (
            distance
            + 4 * np.abs(heading[:, 1])  # beside a point reads better than over it
            + COVERS_TEXT * (outside + count_overlaps(boxes, self.taken))
            + COVERS_MARKER * count_inside(boxes, self.markers, MARKER_RADIUS * self.pixels)
            + SEEMS_ANOTHERS * (count_inside(boxes, strangers, 9 * self.pixels) > 0)
            + COVERS_LINE * (count_inside(boxes, self.lines) > 0)
            + COVERS_LINE * leader_crossings(anchor, tips, self.taken)
        )
        best = int(cost.argmin())
        return boxes[best], tips[best], float(distance[best])

    def add(self, label: Label) -> Annotation:
        text = self.axes.annotate(
            label.text, (label.x, label.y), (0, 0), textcoords="offset points",
            ha="center", va="center", fontsize=7.5,
        )  # fmt: skip
        anchor = self.axes.transData.transform((label.x, label.y))
        box, tip, _ = self.best_place(
            anchor, np.add(text.get_window_extent().size, 2 * self.pixels)
        )
        x, y = (Bbox.from_extents(*box).get_points().mean(axis=0) - anchor) / self.pixels
        text.set_position((x, y))
        leader = self.axes.transData.inverted().transform([anchor, tip])
        self.axes.plot(*leader.T, color="0.45", linewidth=0.5, zorder=2, scalex=False, scaley=False)
        self.taken = np.vstack((self.taken, box))
        self.lines = np.vstack((self.lines, np.linspace(anchor, tip, 24)))
        return text


def label_points(axes: Axes, labels: Sequence[Label], lines: Points) -> None:
    """`lines` are points along whatever the labels should not cross, in data coordinates."""
    if not labels:
        return
    labeller = Labeller(axes, np.array([(a.x, a.y) for a in labels]), lines, list(axes.texts))
    gaps = np.linalg.norm(labeller.markers[:, None] - labeller.markers, axis=2)
    crowding = (gaps < 30 * labeller.pixels).sum(axis=1)
    for index in np.argsort(-crowding, kind="stable"):
        labeller.add(labels[index])
