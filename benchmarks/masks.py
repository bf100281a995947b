"""From a mask to tables of branches and strands, against scikit-image, SciPy and skan.

python benchmarks/masks.py horses/masks
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import skan
from scipy import ndimage
from skimage.morphology import skeletonize
from timing import best_times

import midrib
from midrib.reading.masks import read_mask


def ours(mask):
    skeleton = midrib.skeletonize(mask)
    return skeleton.table("branches"), skeleton.table("strands")


def theirs(mask):
    widths = 2 * ndimage.distance_transform_edt(mask) * skeletonize(mask)
    return skan.summarize(skan.Skeleton(widths), separator="_")


def smooth_noise(side, grain):
    noise = np.random.default_rng(0).normal(size=(side // grain,) * 2)
    return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)


def main(folder):
    horses = [read_mask(path).values for path in sorted(Path(folder).iterdir())]
    cases = {"the horses": horses}
    for side in 1000, 2000, 4000:
        cases[f"blobs, {side} square"] = [smooth_noise(side, 50) > 0.4]
    cases["thin network, 4000 square"] = [np.abs(smooth_noise(4000, 80)) < 0.06]
    cases["one horse, 4000 square"] = [cv2.resize(np.float32(horses[0]), (4000, 4000)) > 0.5]
    print("| Masks | midrib | Peer | Ratio |\n|---|---|---|---|")
    for name, masks in cases.items():
        mine, peer = best_times({"ours": ours, "theirs": theirs}, masks, rounds=2).values()
        print(
            f"| {name} | {1000 * mine:.1f} ms | {1000 * peer:.1f} ms | {peer / mine:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
