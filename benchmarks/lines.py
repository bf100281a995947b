"""A model of thin structures on the test pictures of each set, against their thinned masks.

    python benchmarks/lines.py MODEL LINES [SET ...] [--most N] [--enlarge 5] [--card]

LINES holds NAME/images/test and NAME/masks/test for each set. `--card` writes the mean into the
model's card.
"""

import argparse
import warnings
from itertools import islice
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from skimage.morphology import skeletonize

import midrib
from midrib.datasets import Label
from midrib.evaluation.matching import Protocol
from midrib.evaluation.scores import count_pixels, precision_recall_f
from midrib.geometry.spine import Spine
from midrib.inference.card import Result, locate, read_card, write_card
from midrib.reading import read
from midrib.reading.masks import read_mask

TOLERANCES = {
    **dict.fromkeys(["retina-drive", "retina-hrf", "retina-octa", "roots-soil", "neurites"], 3),
    **dict.fromkeys(["membranes", "leaf-veins", "power-lines", "cables"], 3),
    **{"cracks-deepcrack": 4, "cracks-masonry": 4, "worms": 4, "cracks-500": 6, "roads": 14},
}


def examples(folder, split="test"):
    """Each photograph's path, and its mask."""
    for path in sorted((folder / "images" / split).iterdir()):
        mask = next((folder / "masks" / split).glob(f"{path.stem}.*"))
        yield path, read_mask(mask, invert=False).values > 0


def f_of(detect, labelled, tolerance, enlarge=1):
    """The skeleton of an enlarged picture is shrunk again, so that both are scored alike."""
    counts = 0
    for path, mask in labelled:
        picture = cv2.resize(
            read(path).rgb, None, fx=enlarge, fy=enlarge, interpolation=cv2.INTER_CUBIC
        )
        points = np.argwhere(detect(picture).pixels) // enlarge
        if enlarge > 1:
            points = Spine.of(points, np.zeros(len(points))).thinned().points
        label = Label(mask.shape, np.argwhere(skeletonize(mask)))
        counts += count_pixels(points, label, Protocol(tolerance))
    return float(precision_recall_f(counts)[2])


def main(model, folder, sets, most, enlarge, card):
    warnings.simplefilter("ignore")
    detect, scores, images = midrib.load(model), {}, 0
    for name in sets or sorted(TOLERANCES):
        labelled = list(islice(examples(folder / name), most))
        scores[name], images = (
            f_of(detect, labelled, TOLERANCES[name], enlarge),
            images + len(labelled),
        )
        print(f"{name:18} {scores[name]:.3f}", flush=True)
    print(f"{'mean':18} {(mean := round(fmean(scores.values()), 4)):.3f}")
    if card:
        name, own = f"mean of {len(scores)} sets", read_card(locate(model))
        result = Result(
            dataset=name,
            split="test",
            images=images,
            tolerance="3px to 14px",
            f=mean,
            skeleton_f=mean,
        )
        kept = [each for each in own.scores if each.split != "test"]
        write_card(locate(model), own.model_copy(update={"scores": [*kept, result]}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--most", type=int, help="pictures of each set")
    parser.add_argument("--enlarge", type=int, default=1)
    parser.add_argument("--card", action="store_true")
    main(**vars(parser.parse_args()))
