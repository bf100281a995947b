"""Choosing the scale at which a model of thin structures sees a picture.

The network is surest of its lines near the scale that suits them. So it looks at each octave,
and the best of those, with its two neighbours, gives the scale.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from midrib.base.arrays import Array, Shape
from midrib.geometry import ridges

LARGEST_SCALE = 2.0
_LEAST_SIDE = 64  # pixels; the longer side at the coarsest octave
_QUICK = 2_000_000  # pixels; an octave up to this is tried in any case
_FAINTEST, _FEW = 0.15, 20  # the strength that counts at all; the crest that is too little to judge
_FOR_LENGTH = 0.05  # how much it counts to find more
_SURE, _FINE = 0.74, 3.5  # a picture with lines this sure and this narrow needs no other look
_FAIR, _HAIR, _FOR_HAIRS = 0.55, 1.65, 1.5  # lines so narrow are seen better enlarged
_STOUT = 16  # unless others are so wide that they would then be lost
_FINER = 1.25  # the surest scale misses some of the finest lines
_CLEAR = 2.6  # pixels; a picture is not shrunk so far that its thin lines are narrower
_DECLINE = 0.05

Look = Callable[[float], tuple[Array, Array]]  # from a scale to strength and radius at it


class _Evidence(NamedTuple):
    certainty: float  # from 0 to 1
    worth: float  # a logarithm
    thin_width: float  # in the pixels of that scale
    wide_width: float


def pick_scale(look: Look, shape: Shape) -> tuple[float, tuple[Array, Array]]:
    """The scale, and the maps at it."""
    own_size = look(1) if math.prod(shape) <= _QUICK else None
    if own_size:
        found = weigh(*own_size, 1)
        if found.certainty >= _FAIR and found.thin_width <= _HAIR and found.wide_width <= _STOUT:
            return _FOR_HAIRS, look(_FOR_HAIRS)
        if found.certainty >= _SURE and found.thin_width <= _FINE:
            return 1, own_size
    scales = [2.0**-k for k in range(max(int(math.log2(max(shape) / _LEAST_SIDE)), 0), -1, -1)]
    looks: list[_Evidence] = []
    for scale in scales:
        if own_size and scale == 1:
            maps = own_size
            looks.append(found)
        elif math.prod(shape) * scale**2 > _QUICK and _past_a_sure_peak(looks):
            break
        else:
            maps = look(scale)
            looks.append(weigh(*maps, scale))
    worths = [each.worth for each in looks]
    # With no sign of a line at any scale, the picture's own is as good as any.
    best = len(worths) - 1 - int(np.argmax(worths[::-1]))
    if best == len(worths) - 1:
        return scales[best], maps
    scale = scales[best]
    if best:
        coarser, middle, finer = worths[best - 1 : best + 2]
        scale *= 2 ** (0.5 * (coarser - finer) / (coarser - 2 * middle + finer))
    del maps
    room = min(_CLEAR / looks[best].thin_width, _STOUT / looks[best].wide_width)
    scale = float(f"{max(_FINER * scale, min(room * scales[best], 1)):.2g}")
    return scale, own_size if own_size and scale == 1 else look(scale)


def _past_a_sure_peak(looks: list[_Evidence]) -> bool:
    peak = max((each.worth for each in looks), default=-math.inf)
    return peak > math.log(_SURE) and looks[-1].worth < peak - _DECLINE


def weigh(strength: Array, radius: Array, scale: float) -> _Evidence:
    crest = ridges.by_strips(
        lambda part: (part > _FAINTEST) & (part >= ridges.highest_across(part)), strength, 1
    )
    values = strength[crest]
    length = float(values.sum())
    certainty = float(values @ values) / (length + _FEW)
    widths = np.append(np.sort(2 * radius[crest][values > 0.5]), math.inf)
    return _Evidence(
        certainty,
        math.log(max(certainty * (length / scale / 1000) ** _FOR_LENGTH, 0.1)),
        *(float(widths[int(share * (len(widths) - 1))]) for share in (0.25, 0.95)),
    )
