"""Sparse sets of pixels, and their thinning.

A set is an (N, 2) array of rows and columns in reading order, so work grows with the
skeleton and not with the picture.
"""

from itertools import cycle

import numpy as np

from midrib.base.arrays import Array, Mask

# Anticlockwise from east. Bit k of a neighbourhood code is the pixel at STEPS[k].
STEPS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])
BITS = (1 << np.arange(8)).astype(np.uint8)
_MANY = 1 << 20  # pixels, from which a narrow table's memory matters more than a wide one's speed


def _tables() -> tuple[Mask, tuple[Mask, Mask]]:
    """For each code: is the pixel simple, and does each of Guo and Hall's passes delete it?"""
    ring = (np.arange(256) & BITS[:, None]) > 0
    side, corner = ring[::2], ring[1::2]
    next_side = np.roll(side, -1, axis=0)
    simple = (~side & (corner | next_side)).sum(axis=0) == 1
    spread = np.minimum((side | corner).sum(axis=0), (corner | next_side).sum(axis=0))
    spare = simple & (spread >= 2) & (spread <= 3)
    first, second = (
        spare & ~(ring[k] & (ring[k + 1] | ring[k + 2] | ~ring[k - 1])) for k in (0, 4)
    )
    return simple, (first, second)


# A simple pixel can go without changing the number of pieces or holes.
SIMPLE, _PASSES = _tables()
THICK = _PASSES[0] | _PASSES[1]
DEGREE = np.bitwise_count(np.arange(256))
# What thinning leaves on the side of a line, where it would fake a junction.
NUB = SIMPLE & (DEGREE == 2)


def points_of(mask: Array) -> Array:
    """The set pixels of a mask; several times faster than `np.argwhere`."""
    return np.stack(np.divmod(np.flatnonzero(mask), mask.shape[1]), axis=1)


def values_at(picture: Array, points: Array) -> Array:
    return np.asarray(picture[points[:, 0], points[:, 1]])


def _keys(points: Array) -> Array:
    return np.asarray((points[:, 0].astype(np.int64) << 32) + points[:, 1])


def find(points: Array, wanted: Array) -> Array:
    """The index of each wanted pixel in a set that has any, or -1."""
    keys, wanted = _keys(points), _keys(wanted)
    places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def reading_order(points: Array) -> Array:
    """Indices that sort points into a set, without repeats."""
    return distinct(_keys(points))


def distinct(values: Array) -> Array:
    """Where each value first occurs, from the lowest up. `np.unique` is slow on a few."""
    order = values.argsort(kind="stable")
    ranked = values[order]
    first = np.ones(len(values), bool)
    first[1:] = ranked[1:] != ranked[:-1]
    return order[first]


def neighbours(points: Array, groups: Array | None = None) -> Array:
    """An (8, N) table of each pixel's neighbours, with N for none.

    Pixels of different `groups` are never neighbours.
    """
    count = len(points)
    keys = _keys(points)
    table = np.full((8, count), count, np.intp if count < _MANY else np.int32)

    def link(direction: int, pixels: Array, others: Array) -> None:
        table[direction][pixels], table[direction + 4][others] = others, pixels

    [beside] = (keys[1:] == keys[:-1] + 1).nonzero()
    link(0, beside, beside + 1)
    # One search finds the first of three neighbours in the row above; the others follow it.
    wanted = keys - ((1 << 32) + 1)
    place = keys.searchsorted(wanted)
    for direction in 3, 2, 1:
        [found] = (keys[place] == wanted).nonzero()
        link(direction, found, place[found])
        place[found] += 1
        wanted += 1
    if groups is not None:
        table[groups.take(table, mode="clip") != groups] = count
    return table


def subset(table: Array, keep: Mask) -> Array:
    """The neighbour table of the pixels that are kept."""
    [kept] = keep.nonzero()
    renumbered = np.full(len(keep) + 1, len(kept), table.dtype)
    renumbered[kept] = np.arange(len(kept))
    return np.asarray(renumbered[table.take(kept, axis=1)])


def thin(table: Array, present: Mask | None = None) -> Mask:
    """Which pixels remain of a set thinned to one pixel, keeping its pieces, holes and ends.

    `present` picks the pixels to start from. With shape (N, K) it thins K subsets at once.
    """
    count = table.shape[1]
    alive = np.zeros((count + 1, *(() if present is None else present.shape[1:])), np.uint8)
    alive[:count] = True if present is None else present
    # A pixel is tested again only if the other pass would delete it, or its neighbours change.
    due = np.ones(count + 1, bool)
    for now, then in cycle((_PASSES, _PASSES[::-1])):
        [active] = due[:count].nonzero()
        if not len(active):
            break
        around, here = table.take(active, axis=1), alive.take(active, axis=0)
        code = np.einsum("k,k...->...", BITS, alive.take(around, axis=0)) * here
        gone = now.take(code)
        alive[active] = here - gone
        due[active] = _in_any(then.take(code))
        due[around.compress(_in_any(gone), axis=1)] = True
    return alive[:count].astype(bool)


def _in_any(subsets: Mask) -> Mask:
    return subsets if subsets.ndim == 1 else np.asarray(subsets.any(axis=1))


def codes(table: Array) -> Array:
    """Each pixel's neighbourhood, as an index into the tables above."""
    return np.asarray(np.einsum("k,kn->n", BITS, (table < table.shape[1]).view(np.uint8)))


def euler_shares(table: Array) -> Array:
    """Numbers, one for each pixel, whose sum over a piece is 1 less its holes."""
    north_east, north, north_west, west = table[1:5] < table.shape[1]
    # In reading order, a pixel starts a piece unless it joins those before it; each further
    # separate run of earlier neighbours merges two pieces or closes a hole.
    runs = np.where(north, 1, (west | north_west).astype(int) + north_east)
    return np.asarray(1 - runs)
