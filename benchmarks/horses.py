"""How well masks are rebuilt from skeletons, on the Weizmann horses after the first 228.

python benchmarks/horses.py horses
"""

import sys
from pathlib import Path

import numpy as np

import midrib
from midrib.reading.masks import read_mask


def main(folder):
    overlaps = []
    for photograph in sorted(Path(folder, "images").iterdir())[228:]:
        truth = read_mask(Path(folder, "masks", photograph.name)).values
        rebuilt = midrib.detect(photograph).to_mask(), midrib.skeletonize(truth).to_mask()
        overlaps.append([(mask & truth).sum() / (mask | truth).sum() for mask in rebuilt])
    from_photographs, from_masks = np.mean(overlaps, axis=0)
    print(f"{len(overlaps)} horses, mean IoU from photographs {from_photographs:.3f}")
    print(f"{len(overlaps)} horses, mean IoU from their masks {from_masks:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
