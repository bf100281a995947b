"""Models on CHASE_DB1's last 8 photographs, beside the second observer.

    python benchmarks/vessels.py CHASE_DB1 MODEL...

Each skeleton is scored against the thinned mask of the first observer, within 3 pixels.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.morphology import skeletonize

import midrib
from midrib.datasets import Label
from midrib.evaluation.matching import Protocol, radius_errors
from midrib.evaluation.scores import count_pixels, precision_recall_f
from midrib.reading.masks import read_mask

TOLERANCE = 3


def observed(photo, observer):
    return read_mask(photo.with_name(f"{photo.stem}_{observer}HO.png")).values > 0


def main(folder, *models):
    photos = sorted(Path(folder).glob("*.jpg"))[20:]
    methods = {model: midrib.load(model) for model in models}
    methods["second observer"] = lambda photo: midrib.skeletonize(observed(photo, "2nd"))
    for name, method in methods.items():
        counts, errors = 0, []
        for photo in photos:
            skeleton, thin = method(photo), skeletonize(mask := observed(photo, "1st"))
            label = Label(mask.shape, np.argwhere(thin), distance_transform_edt(mask)[thin])
            points, radii = np.argwhere(skeleton.pixels), skeleton.radius[skeleton.pixels]
            counts += count_pixels(points, label, Protocol(TOLERANCE))
            errors.append(radius_errors(points, radii, label, TOLERANCE))
        f, error = precision_recall_f(counts)[2], np.median(np.concatenate(errors))
        print(f"{name:16} F {f:.3f}, median width error {error:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
