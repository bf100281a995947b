"""SWC: a tree for each object, in physical units. It has no loops, so each is cut open."""

from collections import defaultdict

from midrib.arrays import Array
from midrib.skeleton import Branch, Skeleton

_DENDRITE = 3  # the type that every reader accepts in a tree without a soma


def encode(skeleton: Skeleton) -> bytes:
    size = skeleton.pixel_size.size
    lines: list[str] = []

    def add(point: Array, radius: float, parent: int) -> int:
        y, x = point * size
        lines.append(f"{len(lines) + 1} {_DENDRITE} {x:.7g} {y:.7g} 0 {radius * size:.6g} {parent}")
        return len(lines)

    leaving: dict[int, list[Branch]] = defaultdict(list)
    for branch in skeleton.branches:
        leaving[branch.start].append(branch)
        leaving[branch.end].append(branch)
    walked: set[Branch] = set()
    for each in skeleton.objects:
        root = max(each.nodes, key=lambda node: (node.kind == "end", node.radii[0]))
        line_of = {root.number: add(root.points[0], root.radii[0], -1)}
        reached = [root.number]
        for node in reached:  # grows while it is read
            for branch in leaving[node]:
                if branch in walked:
                    continue
                walked.add(branch)
                way, far = (1, branch.end) if branch.start == node else (-1, branch.start)
                stop, parent = -1 if far in line_of else None, line_of[node]
                for point, radius in zip(
                    branch.points[::way][1:stop], branch.radii[::way][1:stop], strict=True
                ):
                    parent = add(point, radius, parent)
                if far not in line_of:
                    line_of[far] = parent
                    reached.append(far)
    header = [
        f"# units: {skeleton.units}",
        f"# loops cut open: {sum(each.loops for each in skeleton.objects)}",
        "# id type x y z radius parent",
    ]
    return "\n".join([*header, *lines, ""]).encode()
