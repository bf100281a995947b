"""From a photograph to its skeleton."""

import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from midrib import files, images
from midrib.errors import MidribError, ModelError, UsageError
from midrib.files import PathLike
from midrib.images import Picture
from midrib.inference import card as cards
from midrib.inference import weights
from midrib.inference.card import Card
from midrib.inference.decoding import decode
from midrib.inference.maps import Forward, Maps, predict, predict_thoroughly
from midrib.inference.runtime import Runtime, gpu_providers
from midrib.recipe import LEAST_TILE, MOST_TILE
from midrib.skeleton import PixelSize, Skeleton
from midrib.skeleton.skeleton import source_name

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Detector:
    """A loaded model. Call it with a picture; several threads may do so at once."""

    name: str
    card: Card
    forward: Forward

    def __call__(
        self,
        image: Picture,
        *,
        threshold: float | None = None,
        thorough: bool = False,
        tile: int | None = None,
        pixel_size: str | None = None,
    ) -> Skeleton:
        """The skeleton of the objects in a picture.

        Args:
            image: a path, a PIL image, or an RGB or grey array.
            threshold: between 0 and 1; lower finds more. By default, the model's own.
            thorough: average over three sizes and their mirror images; six times the work.
            tile: the side of the squares in which a model of fixed scale runs.
            pixel_size: such as `"0.2mm"`, for lengths and widths in that unit.
        """
        size = PixelSize.parse(pixel_size)
        skeleton = self.decode(self.maps(image, thorough=thorough, tile=tile), threshold)
        return replace(skeleton, source=source_name(image), pixel_size=size)

    def maps(self, image: Picture, *, thorough: bool = False, tile: int | None = None) -> Maps:
        """The slow half of a call: the network's answer."""
        check_options(tile=tile)
        sizing = self.card.recipe.sizing
        if tile and not sizing.min_pixels:  # else it is small already, and must be seen whole
            sizing = sizing.model_copy(update={"tile": tile})
        run = predict_thoroughly if thorough else predict
        reduced, shape = images.read_reduced(image, sizing.factor)
        return run(self.forward, reduced, sizing, shape=shape)

    def decode(self, maps: Maps, threshold: float | None = None) -> Skeleton:
        """The quick half: the skeleton that the maps give at a threshold."""
        check_options(threshold=threshold)
        settings = self.card.recipe.decoding
        settings = settings.model_copy(update={"threshold": threshold or settings.threshold})
        return Skeleton(
            maps.shape,
            decode(maps, settings),
            model=self.name,
            threshold=settings.threshold,
            soft_map=maps.strength_at,
        )

    def __repr__(self) -> str:
        return f"<Detector {self.name}>"


def check_options(threshold: float | None = None, tile: int | None = None) -> None:
    if threshold is not None and not 0 < threshold < 1:
        raise UsageError(f"the threshold must lie between 0 and 1, not {threshold}")
    if tile is not None and not LEAST_TILE <= tile <= MOST_TILE:
        raise UsageError(f"a tile must be {LEAST_TILE} to {MOST_TILE} pixels wide, not {tile}")


def load(model: PathLike = "default") -> Detector:
    """A bundled model by its name, or a model folder such as a training run."""
    folder = cards.locate(model)
    with _loading:
        return _load(folder, (folder / cards.CARD).stat().st_mtime_ns)


def detect(
    image: Picture,
    model: PathLike = "default",
    *,
    threshold: float | None = None,
    thorough: bool = False,
    tile: int | None = None,
    pixel_size: str | None = None,
) -> Skeleton:
    """`load(model)(image, ...)` in one call. The last few models stay loaded."""
    detector = load(model)
    return detector(image, threshold=threshold, thorough=thorough, tile=tile, pixel_size=pixel_size)


@lru_cache(maxsize=3)
def _load(folder: Path, _modified: int) -> Detector:
    card = cards.read_card(folder)
    # A GPU has no kernel for the integer products, and no need of them.
    integers = [] if gpu_providers() else card.integer_matrices
    graph = folder / (cards.INTEGER_GRAPH if integers else cards.GRAPH)
    try:
        tensors = weights.unpack(weights.read(folder / cards.WEIGHTS), integers)
        runtime = Runtime(graph.read_bytes(), tensors)
    except MidribError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise ModelError(f"{graph}: cannot be loaded: {files.reason(error)}") from error
    return Detector(files.printable(folder.resolve().name), card, runtime)
