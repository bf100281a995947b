"""SVG: a group for each object and a line for each branch, in the picture's pixels."""

from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from midrib import drawing
from midrib.skeleton import Skeleton


def encode(skeleton: Skeleton) -> bytes:
    height, width = skeleton.shape
    size = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    root = Element("svg", size, xmlns="http://www.w3.org/2000/svg")
    units, stroke = skeleton.units, max(1.5, max(height, width) / 400)
    SubElement(root, "title").text = skeleton.source or "skeleton"
    SubElement(root, "desc").text = f"One pixel is {skeleton.calibration}."
    widths = np.array([branch.mean_width for branch in skeleton.branches] or [0])
    colours = drawing.width_colours(widths, widths.min(), widths.max())
    style = {"fill": "none", "stroke-width": f"{stroke:g}", "stroke-linecap": "round"}
    for each in skeleton.objects:
        group = SubElement(root, "g", style, id=f"object-{each.number}")
        SubElement(group, "title").text = f"label {each.label}"
        for branch in each.branches:
            # In SVG a pixel's centre lies half a unit inside its corner.
            points = " ".join(f"{x:.2f},{y:.2f}" for y, x in (branch.line + 0.5).tolist())
            colour = f"#{colours[branch._index].tobytes().hex()}"
            line = SubElement(
                group, "polyline", id=f"branch-{branch.number}", stroke=colour, points=points
            )
            caption = f"length {branch.length:.4g} {units}, width {branch.mean_width:.4g} {units}"
            SubElement(line, "title").text = caption
        if not each.branches:
            y, x = each.nodes[0].points[0].tolist()
            SubElement(group, "circle", cx=f"{x}.5", cy=f"{y}.5", r=f"{stroke:g}", fill="red")
    return bytes(tostring(root, "utf-8", xml_declaration=True))
