"""A fine-tuned model on CHASE_DB1's last 8 photographs, beside a second observer and ridge filters.

    python benchmarks/vessels.py CHASE_DB1 RUN

Every method gives a finished skeleton, which is scored against that of the first observer's mask.
Each filter's channel is green; its scales and threshold are chosen on the first 20 photographs.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_erosion
from skimage.filters import frangi, sato

import midrib
from midrib.datasets import Label
from midrib.evaluation.matching import Protocol, radius_errors
from midrib.evaluation.scores import count_pixels, precision_recall_f
from midrib.reading import read

TOLERANCE = 3
SIGMAS = (2, 3, 5), (3, 5), (4, 6)
SHARES = 0.08, 0.1, 0.12, 0.15  # of the picture, that the threshold takes for vessels
MIN_SIZES = 10, 30


def observed(photo, observer):
    return midrib.skeletonize(photo.with_name(f"{photo.stem}_{observer}HO.png"))


def score(skeletons, truths):
    counts, errors = 0, []
    for skeleton, truth in zip(skeletons, truths, strict=True):
        spine, label = skeleton.spine, Label(truth.shape, truth.spine.points, truth.spine.radii)
        counts += count_pixels(spine, label, Protocol(TOLERANCE))
        errors.append(radius_errors(spine.points, spine.radii, label, TOLERANCE))
    return float(precision_recall_f(counts)[2]), float(np.median(np.concatenate(errors)))


def response(photo, ridge_filter, sigmas):
    image = read(photo).rgb
    retina = binary_erosion(image[..., 0] > 20, iterations=12)  # its rim is no vessel
    return ridge_filter(image[..., 1].astype(np.float32), sigmas) * retina


def thresholded(values, share, min_size):
    return midrib.skeletonize(values > np.quantile(values, 1 - share), min_size=min_size)


def tuned(ridge_filter, photos):
    truths, scores = [observed(photo, "1st") for photo in photos], {}
    for sigmas in SIGMAS:
        responses = [response(photo, ridge_filter, sigmas) for photo in photos]
        for settings in product(SHARES, MIN_SIZES):
            scores[sigmas, settings] = score([thresholded(r, *settings) for r in responses], truths)
    sigmas, settings = max(scores, key=scores.get)
    print(ridge_filter.__name__, sigmas, settings, file=sys.stderr)
    return lambda photo: thresholded(response(photo, ridge_filter, sigmas), *settings)


def main(folder, model):
    photos = sorted(Path(folder).glob("*.jpg"))
    methods = {
        "midrib": midrib.load(model),
        "second observer": lambda photo: observed(photo, "2nd"),
    }
    methods |= {each.__name__: tuned(each, photos[:20]) for each in (frangi, sato)}
    truths = [observed(photo, "1st") for photo in photos[20:]]
    for name, method in methods.items():
        f, error = score(map(method, photos[20:]), truths)
        print(f"{name:16} F {f:.3f}, median width error {error:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
