"""One training example: a picture warped onto a canvas, with its skeleton as curves."""

from dataclasses import replace

import cv2
import numpy as np

from midrib.base.arrays import Array, Shape, resize
from midrib.nn.targets import Example
from midrib.recipes import Augment
from midrib.training.framing import Box, Scene

_PADDING = (124, 116, 104)  # ImageNet's mean colour, which the networks see as zero
_LUMA = np.array([0.299, 0.587, 0.114])
_MOST_STRETCH = 1.12  # more would move a skeleton off the middle of its object


def warp(scene: Scene, box: Box, canvas: Shape, spec: Augment, rng: np.random.Generator) -> Example:
    """Fit the box into the canvas, with the recipe's random changes."""
    sides = np.array(box[2:])
    scale = float((canvas / sides).min() * (canvas / sides).max()) ** 0.5
    scale = min(scale, 1.1 * float((canvas / sides).min()))
    if rng.random() < spec.upright:
        scales = (canvas / sides).clip(scale / _MOST_STRETCH, scale * _MOST_STRETCH)
        angle = 0
    else:
        scales = np.full(2, scale * np.exp(rng.uniform(*np.log(spec.zoom))))
        angle = np.radians(rng.normal(0, spec.rotation))
    scale = float(scales.prod()) ** 0.5
    linear = scales * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    if spec.flip and rng.random() < 0.5:
        linear[:, 1] *= -1
    slack = rng.uniform(-0.5, 0.5, 2) * np.abs(canvas - scales * sides)
    shift = (np.array(canvas) - 1) / 2 + slack - linear @ (box[:2] + (sides - 1) / 2)

    picture = _recolour(_resample(scene.image, linear, shift, canvas, _PADDING), spec.colour, rng)
    if rng.random() < spec.blur:
        picture = cv2.GaussianBlur(picture, (7, 7), rng.uniform(0.5, 1.5))
    known = np.ones(canvas, np.uint8)
    if scene.ignore is not None:
        known = _resample((~scene.ignore).astype(np.uint8), linear, shift, canvas, (1, 1, 1))
    segments = scale * scene.segments
    segments[..., :2] = (scene.segments[..., :2].reshape(-1, 2) @ linear.T + shift).reshape(
        -1, 2, 2
    )
    return Example(picture, segments, scene.sized, known, scale, scene.objects)


def turned(example: Example, quarter_turns: int) -> Example:
    for _ in range(quarter_turns):
        segments = example.segments[..., [1, 0, 2]]
        segments[..., 0] = example.known.shape[1] - 1 - segments[..., 0]
        picture, known = np.rot90(example.picture), np.rot90(example.known)
        example = replace(example, picture=picture, segments=segments, known=known)
    return example


def compressed(picture: Array, rng: np.random.Generator) -> Array:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))]
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR))


def _resample(
    values: Array, linear: Array, shift: Array, canvas: Shape, outside: tuple[int, int, int]
) -> Array:
    scale = abs(np.linalg.det(linear)) ** 0.5
    if scale < 0.75:  # a warp alone would alias
        before = np.array(values.shape[:2])
        height, width = np.maximum(np.rint(before * scale), 1).astype(int).tolist()
        values, stride = resize(values, (height, width)), before / (height, width)
        linear, shift = linear * stride, shift + linear @ ((stride - 1) / 2)
    in_xy = np.column_stack([linear[::-1, ::-1], shift[::-1]])
    return cv2.warpAffine(values, in_xy, canvas[::-1], flags=cv2.INTER_CUBIC, borderValue=outside)


def _recolour(picture: Array, strength: float, rng: np.random.Generator) -> Array:
    if not strength:
        return picture
    saturation, contrast, brightness = np.exp(rng.uniform(-strength, strength, 3))
    saturation *= rng.random() > strength / 4
    mix = saturation * np.eye(3) + (1 - saturation) * _LUMA
    gains = brightness * np.exp(rng.uniform(-strength, strength, 3) / 4)
    offsets = gains * (1 - contrast) * picture[::8, ::8].mean()
    return cv2.transform(picture, np.column_stack([contrast * gains[:, None] * mix, offsets]))
