"""Where two individuals touch tip to tip, their line has no junction: only a neck and a kink."""

import numpy as np

from midrib.base.arrays import Array, Mask
from midrib.graph.chains import Chains

_SLENDER = 12  # radii; the least length of an individual, and so of each side of a neck
_LEAST_RADIUS = 2  # pixels; below that, a neck is noise
_SPAN = 2.5  # radii on each side, over which a turn is measured
_NECK, _KINK = 0.55, 0.4  # how narrow a straight neck must be; how much wider, for each radian
_ONWARD, _HIDDEN = 12, 3  # radii that a line runs on to count as crossing, and that it hides


def contacts(strands: Chains) -> Array:
    """The index of each such point, in order."""
    radii, owner = strands.radii.copy(), strands.chain_of
    radii[1:-1] = (radii[:-2] + radii[1:-1] + radii[2:]) / 3  # a notch in the outline is no neck
    typical = (strands.sums(radii) / strands.sizes)[owner]
    place = np.arange(len(owner))
    room = np.minimum(place - strands.firsts[owner], strands.lasts[owner] - place)
    [necks] = (
        (radii < 0.95 * typical) & (room > _SLENDER * typical) & (typical >= _LEAST_RADIUS)
    ).nonzero()
    if not len(necks):
        return necks
    necks = necks[~_near_a_crossing(strands, necks, room > _ONWARD * typical, typical[necks])]
    typical, places = typical[necks, None], strands.points @ (1j, 1)
    # The kink may be beside the neck, where one tip lies on the other's flank.
    span = (_SPAN * typical).astype(int)
    corners = necks[:, None] + (typical * np.linspace(-2.5, 2.5, 7)).astype(int)
    turns = (places[corners + span] - places[corners]) * np.conj(
        places[corners] - places[corners - span]
    )
    # Against the narrower of the two bodies, so that a tapering line has no neck.
    along = (typical * np.linspace(4, _SLENDER, 5)).astype(int)
    body = np.minimum(*(radii[necks[:, None] + way * along].mean(axis=1) for way in (1, -1)))
    margins = (
        _NECK + _KINK * np.abs(np.angle(turns)).max(axis=1).clip(max=1.2) - radii[necks] / body
    )
    chosen: list[int] = []
    blocked = np.zeros(len(owner), bool)
    for k in (-margins).argsort(kind="stable")[: np.count_nonzero(margins > 0)].tolist():
        if not blocked[at := int(necks[k])]:
            chosen.append(at)
            reach = int(_SLENDER * typical[k, 0])
            blocked[at - reach : at + reach] = True
    return np.array(sorted(chosen), int)


def _near_a_crossing(strands: Chains, necks: Array, inner: Mask, radii: Array) -> Mask:
    """A line looks narrow where it passes under another."""
    keys = strands.points @ (1 << 32, 1)
    _, which, counts = np.unique(keys[inner], return_inverse=True, return_counts=True)
    twice = np.zeros(len(keys), int)
    twice[inner] = counts[which] > 1
    before, reach = twice.cumsum(), (_HIDDEN * radii).astype(int)
    return np.asarray(before[necks + reach] > before[necks - reach])
