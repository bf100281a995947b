"""From a mask or a label image to its skeleton."""

import cv2
import numpy as np

from midrib.base.arrays import Array, Shape
from midrib.base.defaults import MIN_SIZE
from midrib.geometry.pose import Pose
from midrib.geometry.regions import spine_of_regions
from midrib.graph.crossings import merge_crossings
from midrib.graph.graph import Graph
from midrib.graph.tips import with_tips
from midrib.reading import Picture, Planes, read
from midrib.reading.masks import read_mask
from midrib.skeleton.provenance import Provenance
from midrib.skeleton.skeleton import Skeleton, require_size


def skeletonize(
    mask: Picture,
    *,
    invert: bool | None = None,
    background: int | None = None,
    min_size: float = MIN_SIZE,
    pixel_size: str | None = None,
    channel: int | None = None,
    project: str | None = None,
) -> Skeleton:
    """The skeleton of a binary mask or a label image.

    Args:
        mask: a path, a PIL image, an array, or one of `midrib.frames`.
        invert: True for dark objects on a light background, False for the reverse. By default,
            a mask with a light border is refused as ambiguous.
        background: the value that is no object; every other is then a label.
        min_size: specks and holes fewer than this many pixels across are dropped, and bumps that
            stick out less get no branch. 0 keeps every speck and hole.
        pixel_size: such as `"0.2mm"`. By default, the file's own calibration.
        channel: which one to read, from 1.
        project: `"max"`, `"min"` or `"mean"`, to flatten a stack.
    """
    require_size("min_size", min_size)
    frame = read(mask, Planes(channel, None, project)).calibrated(pixel_size)
    labels, square = read_mask(frame, invert, background).values, frame.square_shape
    pose = Pose.of(stretched := _stretched(labels, square))
    graph = merge_crossings(Graph.traced(*spine_of_regions(stretched, min_size, pose)))
    graph = graph.out_of(pose, square)
    if square != frame.shape:
        graph = graph.squeezed(square, frame.shape)
    provenance = Provenance(frame.source, frame=frame.index, time=frame.time)
    return Skeleton(frame.shape, with_tips(graph, labels), frame.calibration, provenance)


def _stretched(labels: Array, shape: Shape) -> Array:
    """An object's middle is where it is on square pixels."""
    if shape == labels.shape:
        return labels
    if labels.dtype == bool:  # smoothly, or each step of the outline would grow a spur
        return cv2.resize(labels * np.uint8(255), shape[::-1], interpolation=cv2.INTER_LINEAR) > 127
    rows, columns = (
        (np.arange(n) + 0.5) * (old / n) for old, n in zip(labels.shape, shape, strict=True)
    )
    return np.asarray(labels[np.ix_(rows.astype(int), columns.astype(int))])
