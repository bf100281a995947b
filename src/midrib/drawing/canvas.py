"""Drawing on RGB arrays, in place, at a size that suits the picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from midrib.base.arrays import Array, resize

Colour = tuple[int, int, int]
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
# Turbo without its dark ends, which a photograph would swallow.
_PALETTE = cv2.applyColorMap(np.arange(30, 231, dtype="u1")[None], cv2.COLORMAP_TURBO)[0, :, ::-1]
_GOLDEN = 0.618034
_LEGEND_ROOM = 150  # pixels; a narrower picture gets no legend
_CROWDED = 0.15  # the share of the picture that lines may cover before they get thinner


def width_colours(widths: Array, lowest: float, highest: float) -> Array:
    along = (widths - lowest) / (highest - lowest or 1)
    return np.asarray(_PALETTE[np.rint(along * (len(_PALETTE) - 1)).astype(int)])


def distinct_colours(numbers: Sequence[int]) -> Array:
    """A bright colour for each number, far from those of the numbers beside it."""
    hues = np.array([0, *numbers]) * _GOLDEN % 1 * 180
    vivid = np.stack([hues, *[np.full_like(hues, 255)] * 2], axis=1).astype(np.uint8)
    return np.asarray(cv2.cvtColor(vivid[None], cv2.COLOR_HSV2RGB)[0, 1:])


def draw_widths(canvas: Array, points: Array, widths: Array, units: str) -> None:
    """Points coloured from thin (blue) to thick (red), and a legend."""
    if not len(points):
        return
    low, high = float(widths.min()), float(widths.max())
    if canvas.shape[1] >= _LEGEND_ROOM and canvas.shape[0] >= _LEGEND_ROOM / 3:
        _legend(
            canvas,
            f"{low:.3g} - {high:.3g} {units}" if high < 1e3 else f"{low:.0f} - {high:.0f} {units}",
        )
    draw_points(canvas, points, width_colours(widths, low, high))


def draw_points(canvas: Array, points: Array, colours: Array | Colour) -> None:
    """With a dark rim, so that they show on any background."""
    room = _CROWDED * canvas.shape[0] * canvas.shape[1] / max(len(points), 1)
    radius = min(max(1, max(canvas.shape) / 500), room / 4)
    span = int(radius + 1)
    offsets = np.arange(-span, span + 1)
    distances = np.hypot(*np.meshgrid(offsets, offsets))
    rows, columns = (
        (points[:, k] + offsets[:, None]).clip(0, canvas.shape[k] - 1) for k in range(2)
    )
    rows *= canvas.shape[1]
    flat = canvas.view("V3").reshape(-1, copy=False)  # a pixel is set far faster as one item
    inner = distances <= radius
    for stamp, colour in (~inner & (distances <= radius + 1), _BLACK), (inner, colours):
        items = np.ascontiguousarray(colour, np.uint8).view("V3").ravel()
        for down, across in np.argwhere(stamp).tolist():
            flat[rows[down] + columns[across]] = items


def draw_text(canvas: Array, text: str, point: Array) -> None:
    """Beside a row and column, and inside the picture."""
    scale = _text_scale(canvas)
    weight = max(1, round(1.5 * scale))
    (across, down), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, weight)
    x = max(min(int(point[1]) + down // 2, canvas.shape[1] - across - 1), 0)
    y = max(int(point[0]) - down // 2, down + 1)
    shadows = [(_BLACK, (x + dx * weight, y + dy * weight)) for dx in (-1, 1) for dy in (-1, 1)]
    # OpenCV's work on a text grows with its canvas, so it gets only the patch around it.
    top, left = max(y - 2 * down, 0), max(x - down, 0)
    patch = canvas[top : y + down, left : x + across + down]
    for colour, (u, v) in (*shadows, (_WHITE, (x, y))):
        cv2.putText(
            patch,
            text,
            (u - left, v - top),
            cv2.FONT_HERSHEY_SIMPLEX,
            scale,
            colour,
            weight,
            cv2.LINE_AA,
        )


def shrunk(picture: Array, longest: int) -> Array:
    factor = min(1, longest / max(picture.shape[:2]))
    height, width = (max(1, round(side * factor)) for side in picture.shape[:2])
    return resize(picture, (height, width))


def _text_scale(canvas: Array) -> float:
    return float(max(0.35, min(canvas.shape[:2]) / 1200))


def _legend(canvas: Array, text: str) -> None:
    unit = round(10 * _text_scale(canvas))
    bottom = canvas.shape[0] - unit
    canvas[bottom - 2 * unit : bottom, unit : 11 * unit] = width_colours(
        np.arange(10 * unit), 0, 10 * unit
    )
    draw_text(canvas, text, np.array([bottom + unit, 11 * unit]))
