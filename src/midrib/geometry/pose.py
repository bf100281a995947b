"""One of a mask's eight quarter turns and mirrors, the same whichever of them it came in.

Thinning and tracing break ties by direction, and a tie can decide a spur or a crossing. In that
one pose they always fall alike.
"""

from itertools import product
from typing import NamedTuple, Self

import cv2
import numpy as np

from midrib.base.arrays import Array, Shape


class Pose(NamedTuple):
    transposed: bool = False  # first; then each axis runs forwards (1) or backwards (-1)
    down: int = 1
    along: int = 1

    @classmethod
    def of(cls, labels: Array) -> Self:
        """That which is most skewed downwards. The other moments settle a symmetric shape."""
        mask = labels.astype(bool, copy=False).view(np.uint8)
        left, top, across, down = cv2.boundingRect(mask)  # so that a margin changes no rounding
        moments = cv2.moments(mask[top : top + down + 1, left : left + across + 1])
        slant, *axes = (round(moments[f"nu{k}"], 9) for k in ("11", "03", "30", "02", "20"))

        def rank(pose: Self) -> tuple[float, ...]:
            rows, columns = axes[:2][:: -1 if pose.transposed else 1]
            spread = axes[2 + pose.transposed]
            return pose.down * rows, pose.along * columns, pose.down * pose.along * slant, spread

        return max(map(cls._make, product((False, True), (1, -1), (1, -1))), key=rank)

    def taken_by(self, labels: Array) -> Array:
        if labels.dtype != bool:
            return (labels.T if self.transposed else labels)[:: self.down, :: self.along].copy()
        mask: Array = labels.view(np.uint8)  # for OpenCV, which turns it many times faster
        mask = cv2.transpose(mask) if self.transposed else mask
        return (cv2.flip(mask, 1) if self.along < 0 else mask)[:: self.down].view(bool)

    def undone(self, points: Array, shape: Shape) -> Array:
        """Rows and columns in the pose, as they lie in the picture, which has that shape."""
        order, ways = -1 if self.transposed else 1, np.array([self.down, self.along])
        offsets = (ways < 0) * (np.array(shape[::order]) - 1)
        return np.ascontiguousarray((points * ways + offsets)[:, ::order])


AS_IT_IS = Pose()
