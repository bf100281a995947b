"""Whether a model of objects gives one right row for each individual.

    python benchmarks/individuals.py MODEL DUTS HORSES DATA [--validation]

DUTS and HORSES are built datasets, whose masks are in DATA/duts/masks and DATA/horses/masks. Their
test pictures are used, or with --validation those that training holds out.
"""

import argparse
import warnings
from pathlib import Path

import cv2
import numpy as np

import midrib
from midrib.datasets import Label, open_dataset
from midrib.evaluation.individuals import score_individuals
from midrib.geometry.regions import spine_of_regions
from midrib.reading.masks import read_mask
from midrib.recipes import load_recipe
from midrib.training.data import hold_out

CANVAS, SIDE, PAIRS = (360, 540), 240, 150
MOST_OVERLAP = 0.12  # of the smaller object
WHOLE = 0.8  # the IoU with its mask at which a horse counts as whole


def held_out(folder, validation):
    dataset = open_dataset(folder)
    schedule = load_recipe("default").schedule
    return hold_out(dataset, schedule).validation if validation else dataset.split("test")


def mask_of(pair, masks):
    return read_mask(next(masks.glob(f"{pair.name}.*")), invert=False).values


def main_length(skeleton):
    return max((each.tip_to_tip_length for each in skeleton.objects), default=0)


def mirror_changes(detect, pairs):
    pictures = (pair.read()[0] for pair in pairs)
    lengths = np.array(
        [[main_length(detect(each[:, ::way])) for way in (1, -1)] for each in pictures]
    )
    return np.mean(np.ptp(lengths, axis=1) > 0.1 * lengths.mean(axis=1))


def horse_figures(detect, pairs, masks):
    """The share that is exactly one whole object, and the median error of the area."""
    whole, errors = [], []
    for pair in pairs:
        skeleton, truth = detect(pair.read()[0]), mask_of(pair, masks)
        found = skeleton.to_mask()
        whole.append(
            len(skeleton.objects) == 1 and (found & truth).sum() > WHOLE * (found | truth).sum()
        )
        errors.append(max((each.area for each in skeleton.objects), default=0) / truth.sum() - 1)
    return np.mean(whole), np.median(errors)


def cut_out(pair, masks):
    """With its true mask, and at one size; None unless that is one piece, clear of the border."""
    picture, mask = pair.read()[0], mask_of(pair, masks).view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    clear = min(x, y, mask.shape[1] - x - width, mask.shape[0] - y - height) > 0
    if cv2.connectedComponents(mask)[0] != 2 or not clear:
        return None
    layer = np.dstack([picture, 255 * mask])[y : y + height, x : x + width]
    return cv2.resize(layer, None, fx=SIDE / max(width, height), fy=SIDE / max(width, height))


def pasted_pair(one, other, ground, rng):
    """The second is moved in from the right until it touches or overlaps the first."""
    picture, labels = cv2.resize(ground, CANVAS[::-1]), np.zeros(CANVAS, np.uint8)
    wanted = rng.uniform(0, MOST_OVERLAP) * min((each[..., 3] > 127).sum() for each in (one, other))
    for number, layer in enumerate((one, other), 1):
        (height, width), shape = layer.shape[:2], layer[..., 3] > 127
        top = (CANVAS[0] - height) // 2 + rng.integers(-20, 21)
        left = 30 if number == 1 else CANVAS[1] - width
        while (
            number == 2
            and left
            and (labels[top : top + height, left : left + width] * shape).sum() <= wanted
        ):
            left -= 1
        box, opacity = np.s_[top : top + height, left : left + width], layer[..., 3:] / 255
        picture[box] = opacity * layer[..., :3] + (1 - opacity) * picture[box]
        labels[box][shape] = number
    spine = spine_of_regions(labels, 5)[0]
    spine = type(spine).of(spine.points, spine.radii, labels[tuple(spine.points.T)].astype(int))
    return picture, Label.of(CANVAS, [spine], True, True)


def pasted_pairs(sources, count=PAIRS):
    """Of objects from one source, on a plain ground with uneven light."""
    rng = np.random.default_rng(0)
    kinds = [
        [c for pair in pairs if (c := cut_out(pair, masks)) is not None] for pairs, masks in sources
    ]
    for number in range(count):
        kind = kinds[number % len(kinds)]
        one, other = (kind[k] for k in rng.choice(len(kind), 2, replace=False))
        ground = rng.normal(rng.uniform(60, 200, 3), 15, (6, 9, 3)).clip(0, 255).astype(np.uint8)
        yield pasted_pair(one, other, ground, rng)


def pair_figures(detect, examples):
    """The shares that give exactly two objects, and two that each agree with a true one."""
    scores = [score_individuals(detect(picture), label, None) for picture, label in examples]
    return np.mean(
        [(each.found == 2, each.found == len(each.length_errors) == 2) for each in scores], axis=0
    )


def main(model, duts, horses, data, validation):
    warnings.simplefilter("ignore")
    detect, things, ponies = (
        midrib.load(model),
        held_out(duts, validation),
        held_out(horses, validation),
    )
    sources = (things, data / "duts/masks"), (ponies, data / "horses/masks")
    two, right = pair_figures(detect, pasted_pairs(sources))
    print(
        f"{PAIRS} pasted pairs: {two:.1%} give two objects, {right:.1%} the right two", flush=True
    )
    whole, error = horse_figures(detect, *sources[1])
    print(f"{len(ponies)} horses: {whole:.1%} are one whole object; median area error {error:+.1%}")
    print(f"{len(things)} mirrored: {mirror_changes(detect, things):.1%} change by over a tenth")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    for name in "duts", "horses", "data":
        parser.add_argument(name, type=Path)
    parser.add_argument("--validation", action="store_true")
    main(**vars(parser.parse_args()))
