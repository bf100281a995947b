"""SWC: a tree for each object, rooted at its thickest place. Each loop is cut open."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from midrib.base.arrays import Array
from midrib.reading.calibration import METRES
from midrib.skeleton import Object, Skeleton

_DENDRITE = 3  # the type that every reader accepts in a tree without a soma
Stretch = tuple[Hashable, Hashable, Array]  # two nodes, and the x, y and radius of each point


def encode(skeleton: Skeleton) -> bytes:
    calibration = skeleton.calibration
    factor = METRES.get(calibration.units, METRES["um"]) / METRES["um"]
    sizes = factor * np.array(
        [calibration.x, calibration.y, 0.5]
    )  # x, y, and from a width to a radius
    lines: list[str] = []

    def add(points: Array, parent: int) -> int:
        for x, y, radius in (sizes * points).tolist():
            lines.append(f"{len(lines) + 1} {_DENDRITE} {x:.7g} {y:.7g} 0 {radius:.6g} {parent}")
            parent = len(lines)
        return parent

    for each in skeleton.objects:
        stretches = _from_the_thickest(each)
        leaving: dict[Hashable, list[tuple[int, Hashable, Array]]] = defaultdict(list)
        for number, (start, end, points) in enumerate(stretches):
            leaving[start].append((number, end, points))
            leaving[end].append((number, start, points[::-1]))
        root, _, points = stretches[0]
        line_of, reached, walked = {root: add(points[:1], -1)}, [root], set()
        for node in reached:  # grows while it is read
            for number, far, points in leaving[node]:
                if number not in walked:
                    walked.add(number)
                    last = add(points[1 : -1 if far in line_of else None], line_of[node])
                    if far not in line_of:
                        line_of[far] = last
                        reached.append(far)
    header = [
        f"# units: {'px' if calibration.units == 'px' else 'um'}",
        f"# pixel size: {sizes[0]:.9g} {sizes[1]:.9g}",
        f"# loops cut open: {sum(each.loops for each in skeleton.objects)}",
        "# id type x y z radius parent",
    ]
    return "\n".join([*header, *lines, ""]).encode()


def _from_the_thickest(found: Object) -> list[Stretch]:
    """Its branches, with widths for radii. The first starts at the root, which may split one."""
    stretches: list[Stretch] = [
        (each.start, each.end, np.column_stack([each.line[:, ::-1], each.widths]))
        for each in found.branches
    ]
    if not stretches:
        return [(0, 0, np.column_stack([found.main_axis.line[:, ::-1], found.main_axis.widths]))]
    start, end, points = stretches.pop(int(np.argmax([each.max_width for each in found.branches])))
    at = int(points[:, 2].argmax())
    root = start if at == 0 else end if at == len(points) - 1 else "root"
    halves: list[Stretch] = [(root, start, points[at::-1]), (root, end, points[at:])]
    return [half for half in halves if len(half[2]) > 1] + stretches
