"""The F of individuals among worms and cables, from their joint masks and from their photographs.

    python benchmarks/strands.py LINES [train]

Each set has the COCO file test.json, with an outline for each individual.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from lines import TOLERANCES, examples
from skimage.morphology import skeletonize

import midrib
from midrib.datasets.coco import read_coco
from midrib.evaluation.individuals import pair_off
from midrib.reading import read

AGREEMENT = 0.8


def individuals(source):
    """The thinned mask of each, and its length from tip to tip."""
    masks = [
        layer == n
        for layer in source.masks(read(source.photograph)).layers
        for n in np.unique(layer)[1:]
    ]
    lengths = [
        sum(each.tip_to_tip_length for each in midrib.skeletonize(mask).objects) for mask in masks
    ]
    return [np.argwhere(skeletonize(mask)) for mask in masks], lengths


def figures(skeletons, truths, tolerance):
    total, errors = 0, []
    for skeleton, (true, lengths) in zip(skeletons, truths, strict=True):
        found = skeleton.strands
        pairs = pair_off([each.points for each in found], true, tolerance, AGREEMENT)
        errors += [abs(found[a].tip_to_tip_length / max(lengths[b], 1) - 1) for a, b in pairs]
        total += len(found) + len(true)
    return 2 * len(errors) / total, np.median(errors)


def labelled(folder, split):
    sources = read_coco(folder / f"{split}.json", folder / "images" / split, (), True, print)
    truths = {each.photograph: individuals(each) for each in sources}
    paths, masks = zip(*examples(folder, split), strict=True)
    return paths, masks, [truths[path] for path in paths]


def main(folder, split="test"):
    warnings.simplefilter("ignore")
    for name in "worms", "cables":
        paths, masks, truths = labelled(Path(folder, name), split)
        for kind, skeletons in (
            ("joint masks", map(midrib.skeletonize, masks)),
            ("photographs", map(midrib.load("lines"), paths)),
        ):
            f, error = figures(skeletons, truths, TOLERANCES[name])
            print(f"{name}, {kind}: F {f:.3f}, median length error {error:.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
