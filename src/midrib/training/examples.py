"""What each step trains on. It depends on the seed and the step alone, so a run can resume."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from midrib.base.arrays import Array, Shape
from midrib.datasets import Pair
from midrib.inference.maps import on_grid
from midrib.nn.targets import Example
from midrib.recipes import Recipe
from midrib.training import augment, staging
from midrib.training.data import Part
from midrib.training.framing import Box, Scene, crop_box, emptied, object_box

Arrays = dict[str, Array]
_SIDES_PER_OCTAVE = 4  # a GPU plans its convolutions anew for each shape, so canvases have few
_PICTURE_TRIES, _OBJECT_TRIES = 32, 4  # to find one that has the canvas's shape
_CLOSE_ENOUGH = 0.15  # in the logarithm of a side
_MOST_PASTED, _PASTED_SIDES = 3, (0.2, 0.75)  # of the canvas's
_CACHE_BYTES = 1 << 31  # pictures beyond this are read again each time


class Examples:
    """Indexed by a step and the run's progress, gives this process's batches for that step."""

    def __init__(
        self,
        parts: Sequence[Part],
        recipe: Recipe,
        targets: Callable[[Example, float], Arrays],
        seed: int,
        rank: int = 0,
        processes: int = 1,
    ) -> None:
        self.parts, self.recipe, self.targets, self.seed = parts, recipe, targets, seed
        examples = np.arange(recipe.schedule.batch * recipe.schedule.accumulate)
        self._mine = set(np.array_split(examples, processes)[rank].tolist())
        self._scenes: dict[Pair, Scene] = {}
        self._room = _CACHE_BYTES
        self._log_shapes = [
            np.log([np.multiply(shape, recipe.sizing.factor(*shape)) for shape in part.shapes])
            for part in parts
        ]

    def __getitem__(self, when: tuple[int, float]) -> list[Arrays]:
        step, progress = when
        size, batches = self.recipe.schedule.batch, []
        for number in range(self.recipe.schedule.accumulate):
            rng = np.random.default_rng([self.seed, step, number])
            canvas, wanted = self._canvas(progress, rng)
            turns = int(rng.integers(4)) * self.recipe.augment.quarter_turns
            examples = [
                self._changed(canvas, wanted, turns, progress, own)
                for place, own in enumerate(rng.spawn(size))
                if number * size + place in self._mine
            ]
            batch = [{"picture": each.picture} | self.targets(each, progress) for each in examples]
            if batch:
                batches.append({key: np.stack([each[key] for each in batch]) for key in batch[0]})
        return batches

    def fill_cache(self) -> None:
        """Before workers fork, so that they share one cache."""
        for pair in (pair for part in self.parts for pair in part.train):
            self._read(pair)
            if pair not in self._scenes:
                break
        self._room = 0

    def _dataset(self, progress: float, rng: np.random.Generator) -> int:
        shares = np.array([np.interp(progress, (0, 1), part.shares) for part in self.parts]) + 1e-9
        return int(rng.choice(len(shares), p=shares / shares.sum()))

    def _canvas(self, progress: float, rng: np.random.Generator) -> tuple[Shape, Array]:
        """The canvas that a batch shares, and the log working shape of the pictures to suit it."""
        spec = self.recipe.augment
        wanted = rng.choice(self._log_shapes[self._dataset(progress, rng)])
        if spec.crop:
            side = np.exp(rng.uniform(*np.log(spec.crop)))
            return on_grid(side, side), wanted
        size = rng.choice(spec.sizes) * np.interp(progress, (0, 0.8), (spec.first_area, 1)) ** 0.5
        sides = np.rint(np.log2(size * np.exp(wanted)) * _SIDES_PER_OCTAVE) / _SIDES_PER_OCTAVE
        return on_grid(*2**sides), wanted

    def _changed(
        self, canvas: Shape, wanted: Array, turns: int, progress: float, rng: np.random.Generator
    ) -> Example:
        spec, dataset = self.recipe.augment, self._dataset(progress, rng)
        pairs = self.parts[dataset].train
        if spec.own_size:
            example, framed = self._at_own_size(pairs, rng)
        elif spec.staged and rng.random() < spec.staged:
            example, framed = (
                staging.staged(lambda: self._any(pairs, rng), canvas, spec, rng),
                canvas,
            )
        else:
            example, framed = self._example(dataset, canvas, wanted, rng)
            count = rng.integers(1, _MOST_PASTED + 1) * (rng.random() < spec.paste)
            others = [self._cut_out(pairs, canvas, progress, rng) for _ in range(count)]
            example = staging.pasted(example, filter(None, others), spec.touching, rng)
        if spec.compress and rng.random() < spec.compress:
            example = replace(example, picture=augment.compressed(example.picture, rng))
        tolerance = self.parts[dataset].dataset.tolerance.pixels(framed) * example.scale
        return replace(augment.turned(example, turns), tolerance=tolerance)

    def _at_own_size(self, pairs: list[Pair], rng: np.random.Generator) -> tuple[Example, Shape]:
        scene, spec = self._any(pairs, rng), self.recipe.augment
        size = rng.choice(spec.sizes) * self.recipe.sizing.factor(*scene.shape)
        canvas = on_grid(*(size * side for side in scene.shape))
        spec = spec.model_copy(update={"upright": 1})
        return augment.warp(scene, (0, 0, *scene.shape), canvas, spec, rng), scene.shape

    def _example(
        self, dataset: int, canvas: Shape, wanted: Array, rng: np.random.Generator
    ) -> tuple[Example, Shape]:
        """Also the shape, in its picture's pixels, of the frame that the tolerance refers to."""
        spec, pairs = self.recipe.augment, self.parts[dataset].train
        if not spec.crop and rng.random() < spec.close_up:
            views = [self._object(pairs, rng) for _ in range(_OBJECT_TRIES)]
            scene, box = min(views, key=lambda view: np.ptp(np.log(np.divide(view[1][2:], canvas))))
            scene = scene.within(box)
        else:
            tried = rng.integers(len(pairs), size=1 if spec.crop else _PICTURE_TRIES)
            misfit = np.abs(self._log_shapes[dataset][tried] - wanted).max(axis=1)
            scene = self._read(pairs[tried[misfit.clip(_CLOSE_ENOUGH).argmin()]])
            if rng.random() < spec.empty:
                scene = emptied(scene, rng)
            box = 0, 0, *scene.shape
        if spec.crop:
            factor = self.recipe.sizing.factor(*scene.shape) * rng.choice(spec.sizes)
            box = crop_box(scene, canvas[0] / factor, rng)
        example = augment.warp(scene, box, canvas, spec, rng)
        height, width = (math.ceil(side / example.scale) for side in canvas)
        return example, scene.shape if spec.crop else (height, width)

    def _cut_out(
        self, pairs: list[Pair], canvas: Shape, progress: float, rng: np.random.Generator
    ) -> Example | None:
        """Half the time of the picture's own kind, which is the harder to tell apart."""
        if rng.random() < 0.5:
            pairs = self.parts[self._dataset(progress, rng)].train
        length = min(canvas) * np.exp(rng.uniform(*np.log(_PASTED_SIDES)))
        scene = self._any(pairs, rng).one_object(rng)
        return staging.cut_out(scene, length, self.recipe.augment, rng)

    def _object(self, pairs: list[Pair], rng: np.random.Generator) -> tuple[Scene, Box]:
        scene = self._any(pairs, rng)
        return scene, object_box(scene, rng)

    def _any(self, pairs: list[Pair], rng: np.random.Generator) -> Scene:
        return self._read(pairs[rng.integers(len(pairs))])

    def _read(self, pair: Pair) -> Scene:
        scene = self._scenes.get(pair) or Scene.of(*pair.read())
        if pair not in self._scenes and scene.image.nbytes <= self._room:
            self._scenes[pair] = scene
            self._room -= scene.image.nbytes
        return scene
