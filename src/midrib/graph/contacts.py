"""Where two individuals touch tip to tip, their line has no junction: only a neck and a kink."""

import numpy as np

from midrib.base.arrays import Array
from midrib.graph.chains import Chains

_SLENDER = 12  # radii; the least length of an individual, and so of each side of a neck
_LEAST_RADIUS = 2  # pixels; below that, a neck is noise
_SPAN = 2.5  # radii on each side, over which a turn is measured
_NECK, _KINK = 0.6, 0.3  # how narrow a straight neck must be; how much wider, for each radian


def contacts(strands: Chains) -> Array:
    """The index of each such point, in order."""
    radii, owner = strands.radii, strands.chain_of
    typical = (strands.sums(radii) / strands.sizes)[owner]
    place = np.arange(len(owner))
    room = np.minimum(place - strands.firsts[owner], strands.lasts[owner] - place)
    [necks] = (
        (radii < 0.8 * typical) & (room > _SLENDER * typical) & (typical >= _LEAST_RADIUS)
    ).nonzero()
    if not len(necks):
        return necks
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
