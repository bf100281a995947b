"""Sparse sets of pixels, and their thinning.

A set is an (N, 2) array of rows and columns in reading order, so work grows with the
skeleton and not with the picture.
"""

import numpy as np

from midrib.arrays import Array, Mask

# Anticlockwise from east. Bit k of a neighbourhood code is the pixel at STEPS[k].
STEPS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])
BITS = (1 << np.arange(8)).astype(np.uint8)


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


def points_of(mask: Array) -> Array:
    """The set pixels of a mask; several times faster than `np.argwhere`."""
    return np.stack(np.divmod(np.flatnonzero(mask), mask.shape[1]), axis=1)


def values_at(picture: Array, points: Array) -> Array:
    return np.asarray(picture[points[:, 0], points[:, 1]])


def reading_order(points: Array) -> Array:
    """Indices that sort points into a set, without repeats."""
    return np.unique((points[:, 0].astype(np.int64) << 32) + points[:, 1], return_index=True)[1]


def neighbours(points: Array, groups: Array | None = None) -> Array:
    """An (8, N) table of each pixel's neighbours, with N for none.

    Pixels of different `groups` are never neighbours.
    """
    count = len(points)
    keys = (points[:, 0].astype(np.int64) << 32) + points[:, 1]
    wanted = keys + ((STEPS[:, :1] << 32) + STEPS[:, 1:])
    table = np.searchsorted(keys, wanted)
    absent = keys.take(table, mode="clip") != wanted
    if groups is not None:
        absent |= groups.take(table, mode="clip") != groups
    table[absent] = count
    return table


def subset(table: Array, keep: Mask) -> Array:
    """The neighbour table of the pixels that are kept."""
    kept = np.flatnonzero(keep)
    renumbered = np.full(len(keep) + 1, len(kept))
    renumbered[kept] = np.arange(len(kept))
    return renumbered[table.take(kept, axis=1)]


def thin(table: Array, present: Mask | None = None) -> Mask:
    """Which pixels remain of a set thinned to one pixel, keeping its pieces, holes and ends.

    `present` picks the pixels to start from. With shape (N, K) it thins K subsets at once.
    """
    count = table.shape[1]
    alive = np.zeros((count + 1, *(() if present is None else present.shape[1:])), np.uint8)
    alive[:count] = True if present is None else present
    bits = BITS.reshape(8, *[1] * alive.ndim)
    active = np.arange(count)
    while len(active):
        around = table.take(active, axis=1)
        changed = np.zeros(len(active), bool)
        for deletes in _PASSES:
            code = (alive.take(around, axis=0) * bits).sum(axis=0, dtype=np.uint8)
            gone = deletes.take(code) & alive[active]
            alive[active] -= gone
            changed |= gone.reshape(len(active), -1).any(axis=1)
        # Only a pixel whose neighbourhood changed can be deleted next.
        again = np.zeros(count + 1, bool)
        again[around[:, changed]] = True
        active = np.flatnonzero(again[:count])
    return alive[:count].astype(bool)


def nubs(table: Array) -> Mask:
    """The pixels that `thin` leaves on the side of a line, where they would fake a junction."""
    linked = table < table.shape[1]
    return np.asarray(SIMPLE[BITS @ linked] & (linked.sum(axis=0) == 2))


def euler_shares(table: Array) -> Array:
    """Numbers, one for each pixel, whose sum over a piece is 1 less its holes."""
    north_east, north, north_west, west = table[1:5] < table.shape[1]
    # In reading order, a pixel starts a piece unless it joins those before it; each further
    # separate run of earlier neighbours merges two pieces or closes a hole.
    runs = np.where(north, 1, (west | north_west).astype(int) + north_east)
    return np.asarray(1 - runs)
