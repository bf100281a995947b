"""The figures of a report."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from midrib import drawing
from midrib.base.arrays import Array, resize
from midrib.drawing import encode_png
from midrib.evaluation.scores import Score

SCALE_COLOURS = {
    "green": (0, 200, 0),
    "blue": (40, 90, 255),
    "yellow": (255, 225, 0),
    "red": (255, 0, 0),
}
SCALE_BINS = (10, 26, 60)  # the diameters between the papers' four classes
_CELL = 220


def curves(scores: Sequence[Score], published: dict[str, Array]) -> bytes:
    """Precision against recall, over lines of equal F, with a dot at each best F."""
    figure = Figure((7, 7), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision")
    recall, precision = np.meshgrid(*[np.linspace(0.005, 1, 200)] * 2)
    f = 2 * recall * precision / (recall + precision)
    lines = axes.contour(recall, precision, f, np.arange(1, 10) / 10, colors="0.8", linewidths=0.8)
    axes.clabel(lines, fmt="F = %.1f", fontsize=8)
    ours = [(score.name, score.curve[:, [2, 1]], "-") for score in scores]
    for name, points, style in [*ours, *((name, each, "--") for name, each in published.items())]:
        points = points[points.any(axis=1)] if points.any() else points
        f = 2 * points.prod(axis=1) / points.sum(axis=1).clip(1e-12)
        # A dollar sign would start a formula.
        label = f"{f.max():.3f} {name}".replace("$", r"\$") + " (published)" * (style == "--")
        axes.plot(*points.T, style, marker="o", markevery=[int(f.argmax())], label=label)
    axes.legend(loc="lower left", title=f"F, {scores[0].matching} matching")
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def by_scale(radii: Array | None) -> Array | tuple[int, int, int]:
    """The colour of each pixel's scale class; white where there are no radii."""
    if radii is None:
        return 255, 255, 255
    return np.asarray(np.array(list(SCALE_COLOURS.values()))[np.digitize(2 * radii, SCALE_BINS)])


def cell(image: Array, points: Array, radii: Array | None, caption: str) -> Array:
    """A small, dimmed picture with a skeleton in the colours of its scale classes."""
    factor = (_CELL - 4) / max(image.shape[:2])
    height, width = (max(1, round(side * factor)) for side in image.shape[:2])
    canvas = np.full((_CELL, _CELL, 3), 255, np.uint8)
    canvas[:height, :width] = resize(image, (height, width)) * 0.7
    drawing.draw_points(canvas, ((points + 0.5) * factor).astype(int), by_scale(radii))
    drawing.draw_text(canvas, caption, np.zeros(2))
    return canvas


def sheet(columns: Sequence[Sequence[Array]], across: int = 5) -> bytes:
    """Columns of cells side by side, wrapped into bands."""
    stacks = [np.vstack(column) for column in columns]
    across = min(across, len(stacks))
    stacks += [np.full_like(stacks[0], 255)] * (-len(stacks) % across)
    bands = [np.hstack(stacks[first : first + across]) for first in range(0, len(stacks), across)]
    return encode_png(np.vstack(bands))
