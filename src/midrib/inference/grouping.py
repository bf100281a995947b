"""From a network's word on which pixels belong together to the bodies that decoding traces."""

from typing import NamedTuple

import cv2
import numpy as np

from midrib.base.arrays import Array, Mask, Shape
from midrib.geometry.regions import grown, meeting
from midrib.recipes import Decoding

_MOST_SAMPLES = 600
_CORE = 0.8  # the distance within which identities start one group
_LEAST_GROUP = 3  # cells
_BORDER = 0.5
_FINEST = 1.5  # the distance of identities that first parts two pieces
_FOR_BORDER = 1.3  # what a sure border between two pieces adds to their distance
_LIMB, _FOR_LIMB = (
    0.35,
    2.5,
)  # a piece below that share of its neighbour may be up to so much nearer
_SURE, _LEAST_BODY = 0.85, 60  # the mean extent, and the pixels, of what is surely an object
_PEAK, _MOST_GAIN = 1.3, 3  # of the threshold: what the ridge of such a body is raised to


class Grouping(NamedTuple):
    """Each on a grid of its own, over the whole picture."""

    extent: Array  # the chance of being in an object
    border: Array  # that of lying where two meet
    identity: Array  # (H, W, D): alike all over one individual, and unlike that of any other


class Bodies(NamedTuple):
    """At the size that is traced."""

    inside: Mask  # the ridges in one connected piece of this are one object
    barrier: Mask  # no ridge crosses this
    strength: Array  # raised in each body that is sure, though its axis is not


def find_bodies(grouping: Grouping, strength: Array, settings: Decoding) -> Bodies:
    shape = strength.shape[0], strength.shape[1]
    extent = smoothly(grouping.extent, shape)
    inside = extent > settings.inside
    barrier = _barrier(grouping, strength, inside, settings)
    inside &= ~barrier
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


def _barrier(grouping: Grouping, strength: Array, inside: Mask, settings: Decoding) -> Mask:
    """The objects are parted wherever there is any doubt, and then joined where there is little."""
    shape = strength.shape[0], strength.shape[1]
    shown = inside | (strength > settings.link * settings.threshold)
    border = smoothly(grouping.border, shape)
    cut = _seams(_groups(grouping, strength, shown, settings), shape) | (border > _BORDER)
    if not (cut & shown).any():
        return np.zeros(shape, bool)
    pieces = grown(cv2.connectedComponents((shown & ~cut).view(np.uint8))[1])[0]
    return meeting(_individuals(pieces, shown, border, grouping.identity, settings.unlike)[pieces])


def _groups(grouping: Grouping, strength: Array, shown: Mask, settings: Decoding) -> Array:
    """Each cell's group of like identities, from 1; 0 off the objects."""
    grid = grouping.identity.shape[0], grouping.identity.shape[1]
    ridge = smoothly(cv2.dilate(strength, np.ones((3, 3), np.uint8)), grid)
    telling = (ridge > 0.6 * settings.threshold) & (smoothly(grouping.border, grid) < _BORDER / 2)
    samples = grouping.identity[telling][(-ridge[telling]).argsort(kind="stable")]
    centres, sizes = _cores(samples[:: len(samples) // _MOST_SAMPLES + 1])
    groups, cells = np.zeros(grid, np.uint16), smoothly(shown.view(np.uint8), grid) > 0
    if len(centres) > 1:
        distances = np.square(centres).sum(axis=1) - 2 * grouping.identity[cells] @ centres.T
        groups[cells] = 1 + _merged(centres, sizes, _FINEST)[distances.argmin(axis=1)]
    return groups


def _individuals(
    pieces: Array, shown: Mask, border: Array, identity: Array, unlike: float
) -> Array:
    """The individual of each piece, once those that touch and seem one are joined, surest first."""
    count, pieces = int(pieces.max()) + 1, pieces * shown
    contacts, borders = np.zeros((2, count, count))
    for ours, chances in (pieces, border), (pieces.T, border.T):
        one, other = ours[1:], ours[:-1]
        meet = (one != other) & (one > 0) & (other > 0)
        for total, values in (contacts, 1), (borders, chances[1:][meet]):
            np.add.at(total, (one[meet], other[meet]), values)
    contacts, borders = contacts + contacts.T, borders + borders.T
    cells = cv2.resize(pieces, identity.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    sizes, sums = (
        np.bincount(cells[cells > 0], minlength=count) + 1e-3,
        np.zeros((count, identity.shape[2])),
    )
    np.add.at(sums, cells[cells > 0].astype(int), identity[cells > 0])
    owners = np.arange(count, dtype=np.uint16)
    while contacts.any():
        a, b = contacts.nonzero()
        share = np.minimum(sizes[a], sizes[b]) / np.maximum(sizes[a], sizes[b])
        doubts = np.linalg.norm(sums[a] / sizes[a, None] - sums[b] / sizes[b, None], axis=1)
        doubts += _FOR_BORDER * borders[a, b] / contacts[a, b]
        margins = unlike + _FOR_LIMB * (1 - share / _LIMB).clip(0) - doubts
        margins[np.minimum(sizes[a], sizes[b]) < _LEAST_GROUP] += 100
        if margins.max() < 0:
            break
        kept, gone = a[margins.argmax()], b[margins.argmax()]
        for totals in sizes, sums, contacts, contacts.T, borders, borders.T:
            totals[kept] += totals[gone]
            totals[gone] = 0
        contacts[kept, kept], owners[owners == gone] = 0, kept
    return owners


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
