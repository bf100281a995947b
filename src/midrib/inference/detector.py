"""From a photograph to its skeleton."""

import math
import threading
import warnings
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from midrib.base import files
from midrib.base.errors import MidribError, ModelError, UsageError
from midrib.base.files import PathLike
from midrib.inference import card as cards
from midrib.inference import weights
from midrib.inference.card import Card
from midrib.inference.decoding import decode
from midrib.inference.maps import Maps, predict, predict_thoroughly
from midrib.inference.scaling import LARGEST_SCALE
from midrib.inference.tiling import Forward
from midrib.reading import MAX_PIXELS, Picture, Planes, read
from midrib.recipes import LEAST_TILE, MOST_TILE
from midrib.skeleton import Skeleton
from midrib.skeleton.provenance import Provenance

_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Detector:
    """A loaded model. Call it with a picture; several threads may do so at once.

    It can be pickled, and so sent to other processes.

    Attributes:
        folder: where the model lies.
        card: its `model.json`.
    """

    folder: Path
    card: Card
    forward: Forward

    @property
    def name(self) -> str:
        """The bundled model's name, or its folder's."""
        return files.printable(self.folder.resolve().name)

    def __call__(
        self,
        image: Picture,
        *,
        threshold: float | None = None,
        thorough: bool = False,
        tile: int | None = None,
        width: float | None = None,
        pixel_size: str | None = None,
        channel: int | None = None,
        project: str | None = None,
    ) -> Skeleton:
        """The skeleton of the objects in a picture.

        Args:
            image: a path, a PIL image, an RGB or grey array, or one of `midrib.frames`.
            threshold: between 0 and 1; lower finds more. By default, the model's own.
            thorough: average over three sizes and their mirror images; six times the work.
            tile: the side of the squares in which a model of thin structures runs.
            width: about how many pixels wide the lines are, if `lines` picks a wrong scale.
            pixel_size: such as `"0.2mm"`. By default, the file's own calibration.
            channel: which one to read, from 1.
            project: `"max"`, `"min"` or `"mean"`, to flatten a stack.
        """
        check_options(threshold, tile, width)
        warn_of_idle_options(self.name, self.card, tile, width)
        frame = read(image, Planes(channel, None, project)).calibrated(pixel_size)
        skeleton = self.decode(
            self.maps(frame, thorough=thorough, tile=tile, width=width), threshold
        )
        if not skeleton._graph.regions:
            warnings.warn(f"{frame.name}: {advice_if_empty(self.card)}", stacklevel=2)
        return skeleton

    def maps(
        self,
        image: Picture,
        *,
        thorough: bool = False,
        tile: int | None = None,
        width: float | None = None,
    ) -> Maps:
        """The slow half of a call: the network's answer."""
        check_options(tile=tile, width=width)
        frame, sizing = read(image), self.card.sizing
        if tile and sizing.mode != "area":  # else it is small already, and must be seen whole
            sizing = sizing.model_copy(update={"tile": tile})
        square, scale = frame.square_shape, None
        if width and sizing.line_width:
            largest = min(LARGEST_SCALE, math.sqrt(MAX_PIXELS / math.prod(square)))
            scale = min(sizing.line_width / width, largest)
        stretch = np.divide(square, frame.shape)
        maps = (predict_thoroughly if thorough else predict)(
            self.forward, frame.rgb, sizing, square, scale
        )
        if not math.isfinite(maps.strength.max() + maps.radius.max()):
            raise ModelError(
                f"{self.folder}: gives NaN, so its weights are damaged or its training failed"
            )
        if square != frame.shape:
            radius = maps.radius / float(stretch.prod() ** 0.5)
            maps = replace(
                maps, shape=frame.shape, aspect=float(stretch[0] / stretch[1]), radius=radius
            )
        origin = Provenance(
            frame.source, self.name, None, round(maps.scale, 4), frame.index, frame.time
        )
        return replace(maps, calibration=frame.calibration, provenance=origin)

    def decode(self, maps: Maps, threshold: float | None = None) -> Skeleton:
        """The quick half: the skeleton that the maps give at a threshold."""
        check_options(threshold=threshold)
        settings = self.card.decoding
        settings = settings.model_copy(update={"threshold": threshold or settings.threshold})
        graph = decode(maps, settings)
        provenance = replace(maps.provenance, threshold=settings.threshold)
        return Skeleton(maps.shape, graph, maps.calibration, provenance, _soft_map=maps.strength_at)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads it anew; a bundled model, from its own copy of midrib."""
        return load, (self.folder.name if self.folder.parent == cards.BUNDLED else self.folder,)

    def __repr__(self) -> str:
        return f"<Detector {self.name}>"


def check_options(
    threshold: float | None = None, tile: int | None = None, width: float | None = None
) -> None:
    if threshold is not None and not 0 < threshold < 1:
        raise UsageError(f"the threshold must lie between 0 and 1, not {threshold}")
    if tile is not None and not LEAST_TILE <= tile <= MOST_TILE:
        raise UsageError(f"a tile must be {LEAST_TILE} to {MOST_TILE} pixels wide, not {tile}")
    if width is not None and not 0 < width < math.inf:
        raise UsageError(f"the width must be more than 0 pixels, not {width}")


def warn_of_idle_options(name: str, card: Card, tile: int | None, width: float | None) -> None:
    if tile and card.sizing.mode == "area":
        warnings.warn(f"--tile has no effect: `{name}` sees a picture whole", stacklevel=3)
    if width and card.sizing.mode != "lines":
        warnings.warn(f"--width has no effect on `{name}`; it is for `lines`", stacklevel=3)


def advice_if_empty(card: Card) -> str:
    if card.sizing.mode == "lines":
        return "no line was found. For animals and other whole objects, try --model default"
    return "no object was found. For vessels, roots, cracks and other lines, try --model lines"


def load(model: PathLike = "default") -> Detector:
    """A bundled model by its name, or a model folder such as a training run."""
    folder = cards.locate(model)
    with _loading:
        return _load(folder, (folder / cards.CARD).stat().st_mtime_ns)


def detect(image: Picture, model: PathLike = "default", **options: Any) -> Skeleton:
    """`load(model)(image, **options)` in one call. The last few models stay loaded."""
    return load(model)(image, **options)


@lru_cache(maxsize=3)
def _load(folder: Path, _modified: int) -> Detector:
    from midrib.inference.runtime import Runtime, gpu_providers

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
    return Detector(folder, card, runtime)
