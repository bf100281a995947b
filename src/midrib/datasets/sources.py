"""What a dataset is built from: a photograph, and a way to get its objects' masks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from midrib import images
from midrib.arrays import Shape
from midrib.datasets.dataset import require_shape
from midrib.errors import DatasetError
from midrib.masks import Labels, read_mask


class Source(Protocol):
    @property
    def photograph(self) -> Path: ...

    def labels(self, shape: Shape) -> Labels:
        """The objects of the upright photograph, whose shape is given."""


@dataclass(frozen=True)
class MaskFile:
    photograph: Path
    mask: Path
    invert: bool | None = None

    def labels(self, shape: Shape) -> Labels:
        labels = read_mask(self.mask, self.invert)
        # After a quarter turn the shape tells how the mask was drawn; otherwise nothing does.
        turn = images.orientation_of(self.photograph)
        if turn != 1 and turn != images.orientation_of(self.mask):
            require_known_turn(self.photograph, shape, labels.values.shape, self.mask)
        require_shape(self.mask, labels.values.shape, self.photograph, shape)
        return labels


def require_known_turn(photograph: Path, shape: Shape, drawn_on: Shape, labels: Path) -> None:
    """Refuse labels that may have been drawn before the photograph's EXIF rotation."""
    turn = images.orientation_of(photograph)
    if turn != 1 and not (turn > 4 and drawn_on == shape != shape[::-1]):
        raise DatasetError(
            f"{labels}: may not line up with {photograph.name}, which is turned by its EXIF tag. "
            "Save the photograph the way up that its labels are, without the tag"
        )
