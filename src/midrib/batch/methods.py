"""The two ways from a file to a skeleton, in a form that can travel to a worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from midrib import files
from midrib.images import Picture
from midrib.skeleton import Skeleton, skeletonize
from midrib.skeleton.skeleton import require_size


@dataclass(frozen=True)
class Detect:
    model: Path
    model_digest: str  # so that a retrained model does not pass for the one before
    threshold: float | None = None
    thorough: bool = False
    tile: int | None = None

    @classmethod
    def checked(
        cls,
        model: str,
        threshold: float | None = None,
        thorough: bool = False,
        tile: int | None = None,
    ) -> Self:
        from midrib.inference import card
        from midrib.inference.detector import check_options

        check_options(threshold, tile)
        folder = card.locate(model)
        card.read_card(folder)
        digest = "".join(files.digest(folder / name) for name in (card.CARD, card.WEIGHTS))
        return cls(folder, digest, threshold, thorough, tile)

    def __call__(self, picture: Picture) -> Skeleton:
        from midrib.inference.detector import load

        detector = load(self.model)
        return detector(picture, threshold=self.threshold, thorough=self.thorough, tile=self.tile)


@dataclass(frozen=True)
class Skeletonize:
    invert: bool | None
    min_size: float

    def __post_init__(self) -> None:
        require_size("--min-size", self.min_size)

    def __call__(self, picture: Picture) -> Skeleton:
        return skeletonize(picture, invert=self.invert, min_size=self.min_size)
