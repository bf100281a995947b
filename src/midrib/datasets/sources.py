"""What a dataset is built from: a photograph, and its objects' masks or its traced lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from midrib.base.arrays import Array, Mask, Shape
from midrib.base.errors import DatasetError
from midrib.datasets.dataset import require_shape
from midrib.reading import Frame, read
from midrib.reading.masks import read_mask


class Masks(NamedTuple):
    layers: Iterable[Array]  # label images, whose objects may overlap those of the others
    individual: bool  # whether each label of a layer, or else each layer, is one individual
    void: Mask | None


class Source(Protocol):
    @property
    def photograph(self) -> Path: ...

    def masks(self, frame: Frame) -> Masks:
        """The objects of the upright photograph."""


@dataclass(frozen=True)
class MaskFile:
    photograph: Path
    mask: Path
    invert: bool | None = None
    background: int | None = None

    def masks(self, frame: Frame) -> Masks:
        drawn = read(self.mask)
        values, void = read_mask(drawn, self.invert, self.background)
        # After a quarter turn the shape tells how the mask was drawn; otherwise nothing does.
        if frame.orientation != drawn.orientation:
            require_known_turn(frame, drawn.shape, self.mask)
        require_shape(self.mask, drawn.shape, self.photograph, frame.shape)
        return Masks([values], values.dtype != bool, void)


def require_known_turn(frame: Frame, drawn_on: Shape, labels: Path) -> None:
    """Refuse labels that may have been drawn before the photograph's EXIF rotation."""
    turn, shape = frame.orientation, frame.shape
    if turn != 1 and not (turn > 4 and drawn_on == shape != shape[::-1]):
        raise DatasetError(
            f"{labels}: may not line up with {frame.source}, which is turned by its EXIF tag. "
            "Save the photograph the way up that its labels are, without the tag"
        )
