"""RSML (Lobet et al., 2015): a plant for each object and a root for each strand, in pixels."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, tostring

from midrib.skeleton import Skeleton, Strand

_DEEPEST = 50  # laterals of laterals; XML readers refuse much more


def encode(skeleton: Skeleton) -> bytes:
    calibration = skeleton.calibration
    document = Element("rsml")
    metadata, scene = SubElement(document, "metadata"), SubElement(document, "scene")
    for tag, text in {
        "version": "1",
        "unit": {"px": "pixel", "in": "inch"}.get(calibration.units, calibration.units),
        "resolution": f"{1 / calibration.x:.9g}",  # pixels in one unit
        "software": "midrib",
        "file-key": skeleton.source or "skeleton",
    }.items():
        SubElement(metadata, tag).text = text
    SubElement(SubElement(metadata, "image"), "name").text = skeleton.source or ""
    strands: dict[int, list[Strand]] = defaultdict(list)
    for strand in skeleton.strands:
        strands[strand.object].append(strand)
    for each in skeleton.objects:
        _add_roots(
            SubElement(scene, "plant", ID=str(each.number), label=str(each.label)),
            strands[each.number],
        )
    return bytes(tostring(document, "utf-8", xml_declaration=True))


def _add_roots(plant: Element, strands: list[Strand]) -> None:
    """A strand that ends on another is its lateral, and starts there. Others start at the top."""
    ending: dict[tuple[int, ...], list[tuple[Strand, int]]] = defaultdict(list)
    for strand in strands:
        for index, way in (0, 1), (-1, -1):
            ending[tuple(strand.points[index].tolist())].append((strand, way))
    placed: set[Strand] = set()
    for primary in strands:  # the longest first
        queue = [(primary, 1 if primary.line[0, 0] <= primary.line[-1, 0] else -1, plant, 0)]
        for strand, way, parent, depth in queue:  # grows while it is read
            if strand not in placed:
                placed.add(strand)
                root = _add_root(parent, strand, way)
                for point in strand.points[1:-1].tolist() if depth < _DEEPEST else ():
                    queue += [
                        (*lateral, root, depth + 1) for lateral in ending.get(tuple(point), ())
                    ]


def _add_root(parent: Element, strand: Strand, way: int) -> Element:
    root = SubElement(parent, "root", ID=str(strand.number))
    line = SubElement(SubElement(root, "geometry"), "polyline")
    widths = SubElement(
        SubElement(root, "functions"), "function", name="diameter", domain="polyline"
    )
    for (y, x), radius in zip(
        strand.line[::way].tolist(), strand.radii[::way].tolist(), strict=True
    ):
        SubElement(line, "point", x=f"{x:.3f}", y=f"{y:.3f}")
        SubElement(widths, "sample", value=f"{2 * radius:.2f}")
    return root
