"""What can be scored: a model, any method's folder of maps, or a function."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from midrib.base.arrays import Array, Shape
from midrib.base.errors import DatasetError, UsageError
from midrib.base.files import PathLike, comparable, printable
from midrib.datasets import Pair
from midrib.datasets.dataset import require_shape
from midrib.datasets.tolerance import Tolerance
from midrib.evaluation.individuals import score_individuals
from midrib.evaluation.matching import Matching, Protocol, candidates, thinned
from midrib.evaluation.scores import ImageScore, score_answer, score_map
from midrib.inference import card as cards
from midrib.pipeline import Detect
from midrib.reading import read
from midrib.reading.folders import list_files
from midrib.reading.shades import full_scale

_MAP_ENDINGS = (".strength", "")  # what may stand between a picture's name and the extension


@dataclass(frozen=True)
class Settings:
    tolerance: Tolerance
    nms: bool = True
    matching: Matching = "one-to-one"

    def protocol(self, shape: Shape) -> Protocol:
        return Protocol(self.tolerance.pixels(shape), self.nms, self.matching)


@dataclass(frozen=True)
class Model:
    """A method that midrib runs."""

    model: PathLike
    thorough: bool = False

    @property
    def name(self) -> str:
        return printable(Path(self.model).name) + " (thorough)" * self.thorough

    def sources(self, pairs: list[Pair]) -> list[Path]:
        return [cards.locate(self.model)] * len(pairs)

    def skeleton(self, pair: Pair, source: Path, *_: object) -> tuple[Array, Array | None]:
        """Points and radii to show, as users get them."""
        return _method(source, self.thorough)(read(pair.image_path))._graph.discs

    def score(self, pair: Pair, source: Path, settings: Settings) -> ImageScore:
        method, label = _method(source, self.thorough), pair.read_label()
        # Labels and their tolerances are in pixels, whatever the file's calibration.
        maps = method.maps(read(pair.read_picture()))
        skeleton, protocol = method.decode(maps), settings.protocol(label.shape)
        score = score_answer(pair.name, maps, *skeleton._graph.discs, label, protocol)
        if label.individuals is None:
            return score
        lines = cards.read_card(source).sizing.mode == "lines"
        return replace(
            score, individuals=score_individuals(skeleton, label, protocol.tolerance * lines)
        )


def _method(folder: Path, thorough: bool) -> Detect:
    return Detect(folder, "", "", thorough=thorough)


@dataclass(frozen=True)
class MapFolder:
    """A method that has left a picture of its soft map for each image."""

    folder: Path

    @property
    def name(self) -> str:
        return printable(self.folder.resolve().name)

    def sources(self, pairs: list[Pair]) -> list[Path]:
        if not self.folder.is_dir():
            raise DatasetError(f"{self.folder}: no such folder")
        by_name: dict[str, list[Path]] = defaultdict(list)
        for path in list_files(self.folder).found:
            relative = path.relative_to(self.folder).with_suffix("")
            for key in {relative.as_posix(), relative.name}:
                by_name[comparable(printable(key))].append(path.absolute())
        found, missing = [], []
        for pair in pairs:
            names = (
                comparable(name + end)
                for name in (pair.name, Path(pair.name).name)
                for end in _MAP_ENDINGS
            )
            paths = next((by_name[name] for name in names if name in by_name), [])
            if len(paths) > 1:
                raise DatasetError(
                    f"{paths[0]} and {paths[1]}: both could be the map of {pair.name}"
                )
            found += paths
            missing += [pair.name] * (not paths)
        if missing:
            more = f" and {len(missing) - 1} more" * (len(missing) > 1)
            raise DatasetError(f"{self.folder}: has no map for {missing[0]}{more}")
        return found

    def skeleton(
        self, pair: Pair, source: Path, settings: Settings, threshold: float
    ) -> tuple[Array, Array | None]:
        """The points that the scorer sees at a threshold. A map has no radii."""
        points, values = candidates(self._strength(pair, source), pair.read_label(), settings.nms)
        return points[thinned(points, values[:, None] >= threshold)[:, 0]], None

    def _strength(self, pair: Pair, source: Path) -> Array:
        values = read(source).values
        require_shape(source, values.shape[:2], pair.image_path, read(pair.image_path).shape)
        shades = values.mean(axis=2, dtype=np.float32).clip(0)
        return np.asarray(shades / np.float32(full_scale(values)))

    def score(self, pair: Pair, source: Path, settings: Settings) -> ImageScore:
        return _score_soft(pair, self._strength(pair, source), settings)


@dataclass(frozen=True)
class Function:
    """A method that gives the soft map of an RGB array."""

    function: Callable[[Array], Array]

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    def sources(self, pairs: list[Pair]) -> list[Path]:
        return [pair.image_path for pair in pairs]

    def score(self, pair: Pair, source: Path, settings: Settings) -> ImageScore:
        picture = pair.read_picture()
        values = np.squeeze(self.function(picture.copy()))
        if values.shape != picture.shape[:2] or not np.isfinite(values).all():
            raise UsageError(
                f"{self.name}: must give finite numbers in the shape {picture.shape[:2]} for "
                f"{source.name}, and gave the shape {values.shape}"
            )
        return _score_soft(
            pair, values.clip(0).astype(np.float32) / np.float32(full_scale(values)), settings
        )


def _score_soft(pair: Pair, strength: Array, settings: Settings) -> ImageScore:
    label = pair.read_label()
    counts = score_map(strength, label, settings.protocol(label.shape))
    bright = float(np.mean(strength > strength.max() / 2)) > 0.5
    return ImageScore(
        pair.name, math.prod(label.shape), counts, looks_inverted=bright, blank=not strength.any()
    )


Method = Model | MapFolder
