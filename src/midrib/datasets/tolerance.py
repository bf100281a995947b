"""How far a predicted pixel may lie from a true one."""

import math
import re
from dataclasses import dataclass
from typing import Self

from midrib.base.arrays import Shape
from midrib.base.errors import UsageError


@dataclass(frozen=True)
class Tolerance:
    """A number of pixels, or a share of the picture's diagonal."""

    amount: float = 0.01
    in_pixels: bool = False

    @classmethod
    def parse(cls, text: str | float) -> Self:
        """From `3px`, `1%` or `0.01`."""
        match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(px|%|)\s*", str(text).lower())
        if match:
            amount = float(match[1]) / (100 if match[2] == "%" else 1)
            if 0 < amount <= (100 if match[2] == "px" else 0.1):
                return cls(amount, match[2] == "px")
        raise UsageError(
            f"tolerance '{text}': give pixels (3px, at most 100px) "
            "or a share of the diagonal (1% or 0.01, at most 10%)"
        )

    def pixels(self, shape: Shape) -> float:
        return self.amount if self.in_pixels else self.amount * math.hypot(*shape)

    def __str__(self) -> str:
        return f"{self.amount:g}px" if self.in_pixels else f"{100 * self.amount:g}%"
