"""`lines` on drawn lines of known width; tiled against whole; its memory; and its speed.

python benchmarks/lines_drawn.py LINES [--memory]
"""

import resource
import sys
import warnings
from pathlib import Path

import cv2
import numpy as np
from lines import TOLERANCES, examples
from skimage.color import rgb2gray
from skimage.filters import sato
from skimage.morphology import skeletonize
from timing import best_times

import midrib
from midrib.datasets import Label
from midrib.evaluation.matching import Protocol
from midrib.evaluation.scores import count_pixels, precision_recall_f
from midrib.reading import read


def drawn(width, rng, side=400):
    """A gentle wave, light or dark, blurred by a pixel, with noise of a tenth of its contrast."""
    rows, columns = np.indices((side, side)) - side / 2
    places = (columns + 1j * rows) * np.exp(1j * rng.uniform(0, np.pi))
    away = np.abs(places.imag - 20 * np.sin(places.real / 60)) / np.hypot(
        1, np.cos(places.real / 60) / 3
    )
    picture = 128 + rng.choice([-80, 80]) * (width / 2 + 0.5 - away).clip(0, 1)
    return np.uint8(
        (cv2.GaussianBlur(picture, (0, 0), 1) + rng.normal(0, 8, away.shape)).clip(0, 255)
    )


def width_error(detect):
    rng, errors = np.random.default_rng(0), []
    for width in np.geomspace(3, 30, 40):
        skeleton = detect(drawn(width, rng))
        errors.append(
            abs(2 * np.median(skeleton.radius[skeleton.pixels]) / width - 1)
            if skeleton.objects
            else 1
        )
    return np.median(errors), max(errors)


def tiled_f(detect, pictures):
    counts = 0
    for picture in pictures:
        whole, tiled = (np.argwhere(detect(picture, tile=tile).pixels) for tile in (2048, 256))
        counts += count_pixels(tiled, Label(picture.shape[:2], whole), Protocol(1))
    return precision_recall_f(counts)[2]


def filtered(picture):
    response = sato(rgb2gray(picture), sigmas=(1, 2, 3, 4))
    return skeletonize(response > 0.2 * response.max())


def main(folder):
    warnings.simplefilter("ignore")
    detect = midrib.load("lines")
    pictures = [read(next(examples(Path(folder, name)))[0]).rgb for name in TOLERANCES]
    print("width error: median {:.1%}, worst {:.1%}".format(*width_error(detect)))
    print(f"tiles of 256 against whole: F {tiled_f(detect, pictures):.4f}")
    contenders = {"midrib": lambda picture: detect(picture).branches, "sato": filtered}
    large = np.tile(pictures[1], (3, 3, 1))
    for name, inputs in (
        ("One of each set", pictures),
        (f"{large.size / 3e6:.0f} megapixels", [large]),
    ):
        ours, theirs = best_times(contenders, inputs, rounds=int(len(inputs) > 1)).values()
        print(f"{name}: {1000 * ours:.0f} ms to {1000 * theirs:.0f} ms, ratio {theirs / ours:.1f}")
    if "--memory" in sys.argv:
        huge = np.ascontiguousarray(np.tile(pictures[0], (18, 18, 1))[:10_000, :10_000])
        branches = len(detect(huge).table("branches")["length"])
        print(f"{huge.shape}: {branches} branches, {resource.getrusage(0).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main(sys.argv[1])
