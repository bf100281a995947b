"""The batches of each step. They depend on the seed and the step alone, so a run can resume."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from midrib import images
from midrib.arrays import Array, Shape
from midrib.datasets import Dataset, Label, Pair
from midrib.datasets.splits import shuffled
from midrib.errors import DatasetError
from midrib.inference.maps import on_grid
from midrib.recipe import Recipe, RidgeSpec, Schedule
from midrib.training import augment, targets

Arrays = dict[str, Array]
_SIMILAR_SHAPES = 32  # pictures in a group, from which a batch is drawn
_SAMPLED, _READ_AHEAD = 64, 2000  # labels of a dataset that are kept, and read, before a run
_CACHE_BYTES = 1 << 30  # pictures beyond this are read again each time


@dataclass(frozen=True)
class Part:
    """One dataset of a run."""

    dataset: Dataset
    train: list[Pair]
    validation: list[Pair]
    shares: tuple[float, float]

    @cached_property
    def shapes(self) -> Array:
        return np.array([images.shape_of(pair.image_path) for pair in self.train])

    @cached_property
    def groups(self) -> list[Array]:
        by_shape = np.argsort(self.shapes[:, 0] / self.shapes[:, 1], kind="stable")
        return np.array_split(by_shape, math.ceil(len(by_shape) / _SIMILAR_SHAPES))


def hold_out(dataset: Dataset, schedule: Schedule) -> Part:
    """The same pictures validate whatever the seed, so that runs compare."""
    train, validation = dataset.split("train"), dataset.splits.get("val")
    if not validation:
        # By file name, so that augmented copies in other folders stay on one side.
        names = list({Path(pair.name).name for pair in train})
        if len(names) < 2:
            raise DatasetError(f"{dataset.folder}: needs at least 2 training pictures")
        count = min(max(round(schedule.validation * len(names)), 1), len(names) - 1)
        count = min(count, schedule.most_validation_images)
        held = set(shuffled(names, seed=0)[:count])
        validation = [pair for pair in train if Path(pair.name).name in held]
        train = [pair for pair in train if Path(pair.name).name not in held]
    validation = validation[: schedule.most_validation_images]
    return Part(dataset, train, validation, schedule.shares.get(dataset.name, (1, 1)))


def survey(dataset: Dataset) -> list[Label]:
    """A sample of the training labels. A bad one should stop a run now, and not an hour in."""
    pairs = {pair.name: pair for pair in dataset.split("train")}
    sample: list[Label] = []
    for place, name in enumerate(shuffled(list(pairs), seed=0)):
        wanted = len(sample) < _SAMPLED
        if wanted or place < _READ_AHEAD or not pairs[name].label_path.is_file():
            label = pairs[name].read_label()
            if wanted and len(label.points):
                sample.append(label)
    if not sample:
        raise DatasetError(f"{dataset.folder}: its training labels have no skeleton pixels")
    return sample


class Feed:
    """Prepares this process's share of a step in threads, while the step before it trains."""

    def __init__(
        self, parts: Sequence[Part], recipe: Recipe, seed: int, rank: int = 0, processes: int = 1
    ) -> None:
        self.parts, self.recipe, self.seed = parts, recipe, seed
        examples = np.arange(recipe.schedule.batch * recipe.schedule.accumulate)
        self._mine = set(np.array_split(examples, processes)[rank].tolist())
        self._threads = ThreadPoolExecutor()
        self._cache: dict[Pair, tuple[Array, Label]] = {}
        self._cached_bytes = 0

    def request(self, step: int, progress: float) -> list[list[Future[Arrays]]]:
        size, batches = self.recipe.schedule.batch, []
        for number in range(self.recipe.schedule.accumulate):
            rng = np.random.default_rng([self.seed, step, number])
            part, pairs, canvas = self._choose(rng, progress)
            turns = int(rng.integers(4)) * self.recipe.augment.quarter_turns
            batches.append(
                [
                    self._threads.submit(self._example, part, pair, canvas, turns, progress, own)
                    for place, (pair, own) in enumerate(zip(pairs, rng.spawn(size), strict=True))
                    if number * size + place in self._mine
                ]
            )
        return [batch for batch in batches if batch]

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _choose(self, rng: np.random.Generator, progress: float) -> tuple[Part, list[Pair], Shape]:
        """Pictures of one dataset and of similar shape, and the canvas that they share."""
        spec, size = self.recipe.augment, self.recipe.schedule.batch
        shares = np.array([np.interp(progress, (0, 1), part.shares) for part in self.parts]) + 1e-9
        part = self.parts[rng.choice(len(shares), p=shares / shares.sum())]
        group = (
            np.arange(len(part.train)) if spec.crop else part.groups[rng.integers(len(part.groups))]
        )
        chosen = rng.choice(group, size, replace=len(group) < size)
        if spec.crop:
            side = np.exp(rng.uniform(*np.log(spec.crop)))
            canvas = on_grid(side, side)
        else:
            height, width = np.exp(np.log(part.shapes[chosen]).mean(axis=0))
            factor = self.recipe.sizing.factor(height, width) * rng.choice(spec.sizes)
            factor *= np.interp(progress, (0, 0.8), (spec.first_area, 1)) ** 0.5
            canvas = on_grid(height * factor, width * factor)
        return part, [part.train[index] for index in chosen], canvas

    def _example(
        self,
        part: Part,
        pair: Pair,
        canvas: Shape,
        turns: int,
        progress: float,
        rng: np.random.Generator,
    ) -> Arrays:
        spec, network = self.recipe.augment, self.recipe.network
        image, label = self._read(pair)
        if rng.random() < spec.empty:
            image, label = augment.emptied(image, label, rng)
        box: augment.Box = (0, 0, *label.shape)
        framed = label.shape
        if spec.crop:
            factor = self.recipe.sizing.factor(*label.shape) * rng.choice(spec.sizes)
            box = augment.crop_box(label, canvas[0] / factor, rng)
        elif rng.random() < spec.close_up:
            box = augment.object_box(label, rng)
            framed = round(box[2]), round(box[3])
        example = augment.turned(augment.warp(image, label, box, canvas, spec, rng), turns)
        if isinstance(network, RidgeSpec):
            tolerance = part.dataset.tolerance.pixels(framed) * example.scale
            sigma = float(np.interp(progress, (0, 1), network.ridge_sigma)) * tolerance
            drawn = targets.ridge_targets(example, sigma)
        elif example.sized:
            drawn = targets.scale_targets(example)
        else:  # without a scale its pixels have no class
            drawn = targets.scale_targets(example) | {"known": np.zeros_like(example.known)}
        return {"picture": example.picture} | {k: v.astype(np.float32) for k, v in drawn.items()}

    def _read(self, pair: Pair) -> tuple[Array, Label]:
        sample = self._cache.get(pair) or pair.read()
        if pair not in self._cache and self._cached_bytes < _CACHE_BYTES:
            self._cache[pair] = sample
            self._cached_bytes += sample[0].nbytes
        return sample
