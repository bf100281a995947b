"""Masks and pictures drawn for the tests."""

from itertools import pairwise

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import KDTree

from midrib.geometry.pixels import points_of
from midrib.geometry.spine import Spine
from midrib.graph.graph import Graph
from midrib.skeleton import Skeleton

EIGHT = np.ones((3, 3))


def drawn(text):
    return np.array([[mark == "#" for mark in row] for row in text.split()])


def traced(text):
    """A skeleton of exactly the pixels drawn."""
    mask = drawn(text)
    points = points_of(mask)
    return Skeleton(mask.shape, Graph.traced(Spine.of(points, np.ones(len(points)))))


def distance_to_segment(shape, start, stop):
    offsets = np.moveaxis(np.indices(shape), 0, -1) - np.array(start)
    course = np.subtract(stop, start)
    along = (offsets @ course / max(course @ course, 1e-9)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * course, axis=-1)


def rod(length, width, degrees, side=None):
    side = side or int(length + width + 10)
    half = length / 2 * np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    centre = side / 2 + np.array([0.13, 0.31])
    return distance_to_segment((side, side), centre - half, centre + half) <= width / 2


def ring(radius, width):
    side = int(2 * radius + width + 10)
    return np.abs(np.hypot(*(np.indices((side, side)) - side / 2 - 0.2)) - radius) <= width / 2


def star(ragged=0.0, seed=0, grain=0.0):
    """Five arms, 90 pixels long and 20 wide, whose edge moves in and out by up to `ragged`."""
    angles = np.radians(np.arange(5) * 72 + 7 * seed)
    tips = 120 + 90 * np.stack([np.sin(angles), np.cos(angles)], axis=1)
    distance = np.min([distance_to_segment((240, 240), (120, 120), tip) for tip in tips], axis=0)
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).uniform(-1, 1, (240, 240)), grain)
    return distance + ragged * (noise / noise.std() / 3**0.5).clip(-1, 1) <= 10


def topology(mask):
    """The number of pieces and of holes."""
    return ndimage.label(mask, EIGHT)[1], ndimage.label(~np.pad(mask, 1))[1] - 1


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


@st.composite
def masks(draw):
    """From salt and pepper to smooth blobs."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    noise = rng.random((draw(st.integers(1, 48)), draw(st.integers(1, 48))))
    noise = ndimage.gaussian_filter(noise, draw(st.sampled_from([0, 0.7, 1.5, 3])))
    return noise > np.quantile(noise, draw(st.floats(0.05, 0.9)))


def photograph_of(mask, seed=0):
    """A light object on a dark, uneven ground."""
    rng = np.random.default_rng(seed)
    ground = ndimage.gaussian_filter(rng.normal(70, 250, (*mask.shape, 3)), (4, 4, 0))
    picture = ground + mask[..., None] * (130, 110, 60) + rng.normal(0, 6, ground.shape)
    return picture.clip(0, 255).astype(np.uint8)


def stroke(points, width, shape):
    """A line of round ends through rows and columns."""
    dense = np.concatenate(
        [
            np.linspace(a, b, int(4 * np.hypot(*(b - a))) + 2)
            for a, b in pairwise(np.asarray(points, float))
        ]
    )
    distance = KDTree(dense).query(np.indices(shape).reshape(2, -1).T, distance_upper_bound=width)[
        0
    ]
    return distance.reshape(shape) <= width / 2


def length_of(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def rectangle(length, width, degrees):
    side = int(np.hypot(length, width)) + 8
    rows, columns = np.indices((side, side)) - side / 2 + np.array([0.13, 0.31])[:, None, None]
    turned = (columns + 1j * rows) * np.exp(1j * np.radians(degrees))
    return (np.abs(turned.real) < length / 2) & (np.abs(turned.imag) < width / 2)


def three_rods():
    """Labels 1 to 3, each 90 pixels from tip to tip."""
    rods = [stroke([(row, 20), (row, 100)], 10, (100, 120)) for row in (20.5, 50.5, 80.5)]
    return np.tensordot([1, 2, 3], rods, 1).astype(np.uint8)
