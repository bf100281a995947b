"""Outlines, as rings of rows and columns. A ring within another is a hole."""

from collections.abc import Sequence

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask

_SLACK = 0.9  # pixels; enough to smooth a staircase away


def of_mask(mask: Mask) -> list[Array]:
    """Along the edges of its pixels, and not through their centres."""
    left, top, across, down = cv2.boundingRect(mask.view(np.uint8))
    if not across:
        return []
    part = cv2.copyMakeBorder(
        mask[top : top + down, left : left + across].view(np.uint8), 0, 1, 0, 1, cv2.BORDER_CONSTANT
    )
    corners = cv2.dilate(part, np.ones((2, 2), np.uint8))
    rings = cv2.findContours(corners, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    simpler = (cv2.approxPolyDP(ring, _SLACK, True)[:, 0, ::-1] for ring in rings)
    return [ring + (top - 0.5, left - 0.5) for ring in simpler if len(ring) > 2]


def area(rings: Sequence[Array]) -> float:
    """Of the rings of `of_mask`, whose holes run the other way round."""
    return abs(sum(cv2.contourArea(ring.astype(np.float32), oriented=True) for ring in rings))


def paint(mask: Mask, rings: Sequence[Array]) -> None:
    """Set the pixels whose centres lie within. OpenCV would add all that the outline touches."""
    starts = np.concatenate(rings)
    stops = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
    first, beyond = np.sort(
        np.ceil([starts[:, 0], stops[:, 0]]).clip(0, len(mask)).astype(int), axis=0
    )
    counts = beyond - first
    rows = np.arange(counts.sum()) + (first + counts - counts.cumsum()).repeat(counts)
    (y, x), (down, right) = starts.repeat(counts, 0).T, (stops - starts).repeat(counts, 0).T
    columns = np.ceil(x + (rows - y) / down * right).clip(0).astype(int)
    order = np.lexsort((columns, rows))
    for row, (left, right) in zip(
        rows[order][::2].tolist(), columns[order].reshape(-1, 2).tolist(), strict=True
    ):
        mask[row, left:right] = True
