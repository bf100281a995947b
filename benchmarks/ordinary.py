"""How models hold on ordinary photographs: with several objects, with small ones, and with none.

python benchmarks/ordinary.py duts default fast
"""

import sys

import numpy as np
from scipy import ndimage

import midrib
from midrib.datasets import open_dataset
from midrib.geometry import discs

SMALL = 0.1  # of the picture's area, for all its objects together
LEAST_OBJECT = 100  # pixels


def background(image, covered):
    """A corner, a third as high and wide, that is clear of every object."""
    near = ndimage.binary_dilation(covered, iterations=8)
    height, width = (side // 3 for side in covered.shape)
    for rows in slice(height), slice(-height, None):
        for columns in slice(width), slice(-width, None):
            if not near[rows, columns].any():
                return image[rows, columns]
    return None


def main(dataset, *models):
    several, small, backgrounds = set(), set(), []
    for pair in open_dataset(dataset).split("test"):
        image, label = pair.read()
        covered = discs.union(label.shape, label.points, label.radii)
        areas = np.bincount(ndimage.label(covered, np.ones((3, 3)))[0].ravel())[1:]
        several |= {pair.name} if (areas >= LEAST_OBJECT).sum() > 1 else set()
        small |= {pair.name} if covered.mean() < SMALL else set()
        if (corner := background(image, covered)) is not None:
            backgrounds.append(corner)
    for model in models:
        score = midrib.evaluate(dataset, model)
        print(f"{model}: all {score.images}, F of pixels {score.skeleton_f:.3f}")
        for kind, names in ("several objects", several), ("small objects", small):
            part = midrib.Score(kind, [each for each in score.per_image if each.name in names])
            print(f"  {kind}: {part.images}, F of pixels {part.skeleton_f:.3f}")
        blank = np.mean([not midrib.detect(each, model).pixels.any() for each in backgrounds])
        print(f"  no object: {len(backgrounds)}, left blank {blank:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
