"""The ways to a skeleton: by a model, from a mask, or from where one is kept."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from midrib.base import files
from midrib.inference import card as cards
from midrib.inference import detector as detectors
from midrib.inference.maps import Maps
from midrib.reading import Frame
from midrib.skeleton import Skeleton, skeletonize
from midrib.skeleton.skeleton import require_size


@dataclass(frozen=True)
class Detect:
    model: Path = field(repr=False)  # a result does not depend on where the model lies
    model_digest: str  # so that a retrained model does not pass for the one before
    if_empty: str = field(repr=False)
    threshold: float | None = None
    thorough: bool = False
    tile: int | None = None
    width: float | None = None

    @classmethod
    def checked(
        cls,
        model: files.PathLike,
        threshold: float | None = None,
        thorough: bool = False,
        tile: int | None = None,
        width: float | None = None,
    ) -> Self:
        detectors.check_options(threshold, tile, width)
        folder = cards.locate(model)
        card = cards.read_card(folder)
        detectors.warn_of_idle_options(files.printable(folder.name), card, tile, width)
        digest = "".join(files.digest(folder / name) for name in (cards.CARD, cards.WEIGHTS))
        return cls(
            folder, digest, detectors.advice_if_empty(card), threshold, thorough, tile, width
        )

    def __call__(self, frame: Frame) -> Skeleton:
        return self.decode(self.maps(frame))

    def maps(self, frame: Frame) -> Maps:
        detector = detectors.load(self.model)
        return detector.maps(frame, thorough=self.thorough, tile=self.tile, width=self.width)

    def decode(self, maps: Maps) -> Skeleton:
        return detectors.load(self.model).decode(maps, self.threshold)


@dataclass(frozen=True)
class Skeletonize:
    invert: bool | None
    min_size: float
    background: int | None = None
    if_empty = "the mask holds no object of --min-size or more"

    def __post_init__(self) -> None:
        require_size("--min-size", self.min_size)

    def __call__(self, frame: Frame) -> Skeleton:
        return skeletonize(
            frame, invert=self.invert, background=self.background, min_size=self.min_size
        )


@dataclass(frozen=True)
class Held:
    """Skeletons that were found before, and perhaps corrected."""

    look_up: Callable[[Frame], Skeleton]
    if_empty = "nothing was found"

    def __call__(self, frame: Frame) -> Skeleton:
        return self.look_up(frame)


@dataclass(frozen=True)
class Reload:
    if_empty = "the skeleton holds no object"
