"""What a step of the lines network trains on."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from midrib.base.arrays import Array, Shape
from midrib.nn.targets import Example
from midrib.training import augment
from midrib.training.examples import Examples
from midrib.training.framing import crop_box
from midrib.training.lines import painting
from midrib.training.lines.strokes import random_strokes

_SCALES = 0.5, 1.5  # bounds on the scale that brings a picture's lines to the model's width
_ON_REAL_CROPS, _ON_PHOTOGRAPHS = 0.15, 0.35  # of the drawn examples; the rest get a drawn ground
_FEW, _EACH_ITS_COLOUR, _CLUTTERED = 8, 0.25, 0.4


class LineExamples(Examples):
    def _changed(
        self, canvas: Shape, wanted: Array, turns: int, progress: float, rng: Generator
    ) -> Example:
        spec = self.recipe.augment
        if rng.random() < np.interp(progress, (0, 1), spec.drawn):
            example = self._drawn(canvas, progress, rng)
        else:
            example = self._real(canvas, progress, rng)
        return augment.turned(example, int(rng.integers(4)) * spec.quarter_turns)

    def _real(self, canvas: Shape, progress: float, rng: Generator) -> Example:
        """At the picture's own scale, or near the one that the model would pick for it."""
        spec, part = self.recipe.augment, self.parts[self._dataset(progress, rng)]
        scene = self._read(part.train[rng.integers(len(part.train))])
        scale, plain = self.recipe.sizing.factor(*scene.shape), rng.random() < spec.upright
        if not plain and scene.thin_width and (width := self.recipe.sizing.line_width):
            scale *= float(np.clip(width / (scale * scene.thin_width), *_SCALES))
        scene, box = scene.around(crop_box(scene, canvas[0] / scale, rng), 1.5 / spec.zoom[0])
        own = spec.model_copy(update={"upright": float(plain), "blur": 0})
        example = augment.warp(scene, box, canvas, own, rng)
        picture = 255 - example.picture if rng.random() < spec.invert else example.picture
        if rng.random() < spec.blur:
            picture = painting.photographed(picture, rng)
        sized = example.sized and part.dataset.name not in self.recipe.schedule.rough_widths
        return replace(example, picture=picture, sized=sized)

    def _drawn(self, canvas: Shape, progress: float, rng: Generator) -> Example:
        spec, side, choice = self.recipe.augment, canvas[0], rng.random()
        grounds = [
            p for part in self.parts if part.dataset.name in spec.grounds for p in part.train
        ]
        if choice < _ON_REAL_CROPS:
            example = self._real(canvas, progress, rng)
        elif choice < _ON_REAL_CROPS + _ON_PHOTOGRAPHS and grounds:
            photograph = self._read(grounds[rng.integers(len(grounds))]).image
            example = painting.blank(painting.without_lines(photograph, side, rng))
        else:
            example = painting.blank(painting.invented_ground(side, rng))
        for _ in range(0 if rng.random() < spec.empty else rng.choice([1, 1, 2])):
            strokes = random_strokes(side, rng)
            if len(strokes) <= _FEW and rng.random() < _EACH_ITS_COLOUR:
                for stroke in strokes:
                    example = painting.painted(example, [stroke], False, rng)
            else:
                cluttered = choice >= _ON_REAL_CROPS and rng.random() < _CLUTTERED
                example = painting.painted(example, strokes, cluttered, rng)
        if choice < _ON_REAL_CROPS:
            return example
        return replace(example, picture=painting.photographed(example.picture, rng))
