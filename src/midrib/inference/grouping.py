"""From a network's word on which pixels belong together to the bodies that decoding traces."""

from typing import NamedTuple

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask, Shape
from midrib.geometry.regions import meeting
from midrib.recipes import Decoding

_MOST_SAMPLES = 600
_CORE = 0.8  # the distance within which identities start one group
_LEAST_GROUP = 3  # cells
_BORDER = 0.5
_SURE, _LEAST_BODY = 0.85, 60  # the mean extent, and the pixels, of what is surely an object
_PEAK, _MOST_GAIN = 1.3, 3  # of the threshold: what the ridge of such a body is raised to


class Grouping(NamedTuple):
    """Each on a grid of its own, over the whole picture."""

    extent: Array  # the chance of being in an object
    border: Array  # that of lying where two meet
    identity: Array  # (H, W, D): alike all over one individual, and unlike that of any other


class Bodies(NamedTuple):
    """At the size that is traced."""

    inside: Mask  # strong ridges in one connected piece of this are linked
    barrier: Mask  # no ridge crosses this
    strength: Array  # raised in each body that is sure, though its axis is not


def find_bodies(grouping: Grouping, strength: Array, settings: Decoding) -> Bodies:
    shape = strength.shape[0], strength.shape[1]
    extent, border = (smoothly(each, shape) for each in grouping[:2])
    fine, coarse = _partitions(grouping, strength, settings)
    barrier = _seams(coarse, shape) | (border > _BORDER)
    inside = (extent > settings.inside) & ~barrier & ~_seams(fine, shape)
    pieces = cv2.connectedComponents(inside.view(np.uint8))[1].astype(int)
    count = pieces.max() + 1
    owners, values, peaks = pieces[inside], strength[inside], np.full(count, 1e-3, np.float32)
    np.maximum.at(peaks, owners, values)
    areas = np.bincount(owners, minlength=count)
    sure = (np.bincount(owners, extent[inside], count) > _SURE * areas) & (areas >= _LEAST_BODY)
    gains = np.where(sure, (_PEAK * settings.threshold / peaks).clip(1, _MOST_GAIN), 1)
    if (gains > 1).any():
        strength = strength * gains.astype(np.float32)[pieces]
    return Bodies(inside, barrier, strength)


def smoothly(values: Array, shape: Shape) -> Array:
    return cv2.resize(values, shape[::-1])


def _partitions(grouping: Grouping, strength: Array, settings: Decoding) -> tuple[Array, Array]:
    """Each cell's group from 1, or 0 off the objects: by who is alike, and by who is not unlike."""
    grid = grouping.identity.shape[0], grouping.identity.shape[1]
    ridge = smoothly(cv2.dilate(strength, np.ones((3, 3), np.uint8)), grid)
    shown = (smoothly(grouping.extent, grid) > settings.inside) | (
        ridge > settings.link * settings.threshold
    )
    telling = (ridge > 0.6 * settings.threshold) & (smoothly(grouping.border, grid) < _BORDER / 2)
    samples = grouping.identity[telling][(-ridge[telling]).argsort(kind="stable")]
    centres, sizes = _cores(samples[:: len(samples) // _MOST_SAMPLES + 1])
    fine, coarse = np.zeros((2, *grid), np.uint16)
    if len(centres) > 1:
        nearest = (
            np.square(centres).sum(axis=1) - 2 * grouping.identity[shown] @ centres.T
        ).argmin(axis=1)
        for groups, limit in (fine, settings.alike), (coarse, settings.unlike):
            groups[shown] = 1 + _merged(centres, sizes, limit)[nearest]
    return fine, coarse


def _cores(samples: Array) -> tuple[Array, Array]:
    """The centres of tight groups of identities, from the surest on, and their sizes."""
    centres, sizes = [], []
    while len(samples):
        near = np.square(samples - samples[0]).sum(axis=1) < _CORE**2
        centre = samples[near].mean(axis=0)
        near |= np.square(samples - centre).sum(axis=1) < _CORE**2
        if (size := np.count_nonzero(near)) >= _LEAST_GROUP:
            centres.append(centre)
            sizes.append(size)
        samples = samples[~near]
    return np.array(centres), np.array(sizes, float)


def _merged(centres: Array, sizes: Array, limit: float) -> Array:
    """The group of each centre, once the nearest groups are merged until none is within a limit."""
    groups, sizes = np.arange(len(centres)), sizes.copy()
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(distances, np.inf)
    while distances.min() < limit:
        kept, gone = np.unravel_index(distances.argmin(), distances.shape)
        mean = np.average(distances[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        distances[kept] = distances[:, kept] = mean
        distances[gone] = distances[:, gone] = np.inf
        sizes[kept] += sizes[gone]
        groups[groups == gone] = kept
    return groups


def _seams(groups: Array, shape: Shape) -> Mask:
    """Carried on for a cell beyond the objects, so that nothing slips round the end of one."""
    groups = np.where(groups > 0, groups, cv2.dilate(groups, np.ones((3, 3), np.uint8)))
    return meeting(cv2.resize(groups, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
