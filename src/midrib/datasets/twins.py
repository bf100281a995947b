"""Finding pictures that are other crops, sizes or savings of one photograph."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from midrib import drawing
from midrib.base.arrays import Array
from midrib.base.parallel import Pool
from midrib.datasets.dataset import Dataset, Pair

_SIDE, _CORNERS = 400, 400
_HASHING = {"algorithm": 6, "table_number": 8, "key_size": 22, "multi_probe_level": 0}
_ALIKE = 45  # of a corner's 256 bits
_LEAST_VOTES, _CANDIDATES = 3, 4
_LEAST_OVERLAP, _LEAST_CORRELATION = 0.04, 0.8  # of the smaller picture; of the fine detail


class Print(NamedTuple):
    grey: Array
    places: Array
    codes: Array


def find_twins(pairs: Sequence[Pair], others: Sequence[Pair], pool: Pool) -> dict[Pair, Pair]:
    """For each of `pairs` that shows a part of one of the `others`: that one.

    Corners propose a placing of one picture on the other, and their pixels must then agree.
    """
    prints = list(pool.map(_print, [*pairs, *others], "comparing"))
    known = [
        (o, p) for o, p in zip(others, prints[len(pairs) :], strict=True) if isinstance(p, Print)
    ]
    owners = np.arange(len(known)).repeat([len(each.codes) for _, each in known])
    if not len(owners):
        return {}
    codes = np.concatenate([each.codes for _, each in known])
    cv2.setRNGSeed(0)
    index, twins = cv2.flann.Index(codes, dict(_HASHING)), {}
    for pair, own in zip(pairs, prints, strict=False):
        if isinstance(own, Print) and len(own.codes):
            nearest, distances = index.knnSearch(own.codes, 2, params={})
            alike = nearest[(nearest >= 0) & (distances < _ALIKE)].astype(int)
            votes = np.bincount(owners[alike], minlength=1)
            for other in (-votes).argsort(kind="stable")[:_CANDIDATES].tolist():
                if votes[other] >= _LEAST_VOTES and _overlap(own, known[other][1]):
                    twins[pair] = known[other][0]
                    break
    return twins


def without_twins(dataset: Dataset, split: str, pool: Pool) -> Dataset:
    """Less the pictures of a split that show a part of a training picture."""
    twins = find_twins(dataset.split(split), dataset.split("train"), pool)
    return dataset.without(split, {pair.name for pair in twins})


def _print(pair: Pair) -> Print:
    grey = cv2.cvtColor(drawing.shrunk(pair.read_picture(), _SIDE), cv2.COLOR_RGB2GRAY)
    finder = cv2.ORB.create(_CORNERS, edgeThreshold=12, fastThreshold=10)
    corners, codes = finder.detectAndCompute(grey, None) if min(grey.shape) > 24 else ((), None)
    places = np.array([each.pt for each in corners], np.float32)
    return Print(grey, places, np.zeros((0, 32), np.uint8) if codes is None else codes)


def _overlap(one: Print, other: Print) -> bool:
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(one.codes, other.codes)
    ours, theirs = (
        np.array([(m.queryIdx, m.trainIdx) for m in matches if m.distance < 1.3 * _ALIKE], int)
        .reshape(-1, 2)
        .T
    )
    placing = (
        cv2.estimateAffinePartial2D(one.places[ours], other.places[theirs])[0]
        if len(ours) > 3
        else None
    )
    if placing is None or not 0.2 < np.hypot(*placing[0, :2]) < 5:
        return False
    size = other.grey.shape[::-1]
    moved, shown = (
        cv2.warpAffine(each, placing, size) for each in (one.grey, np.ones_like(one.grey))
    )
    shared = cv2.erode(shown, np.ones((11, 11), np.uint8)) > 0
    if shared.sum() < _LEAST_OVERLAP * min(
        one.grey.size * np.hypot(*placing[0, :2]) ** 2, other.grey.size
    ):
        return False
    a, b = (_detail(each)[shared] for each in (moved, other.grey))
    return bool(a @ b > _LEAST_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b))


def _detail(grey: Array) -> Array:
    values = grey.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(values, (0, 0), 1.2) - cv2.GaussianBlur(values, (0, 0), 3))
