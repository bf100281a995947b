"""Labels from traced lines: RSML, SWC, GeoJSON, and midrib's own skeletons."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from midrib.base.arrays import Array
from midrib.base.errors import DatasetError
from midrib.base.files import read_text, reason
from midrib.datasets.dataset import require_shape
from midrib.datasets.labels import Label
from midrib.datasets.sources import require_known_turn
from midrib.geometry import curves
from midrib.geometry.spine import Spine
from midrib.reading import Frame
from midrib.reading.calibration import METRES
from midrib.reading.vectors import geometries, read_geojson
from midrib.skeleton import Skeleton

# Each is (N, 2, 3): the row, column and radius, or NaN, at both ends of N straight steps.
Lines = list[Array]
_MOSTLY = 0.9  # of a tracing's points must lie in its picture
_SPLINE_STEPS = 8


@dataclass(frozen=True)
class Tracing:
    photograph: Path
    file: Path

    def label(self, frame: Frame) -> Label:
        try:
            lines = _READERS[self.file.suffix.lower()](self.file, frame)
        except (
            ValueError,
            KeyError,
            IndexError,
            TypeError,
            OSError,
            ElementTree.ParseError,
        ) as error:
            raise DatasetError(
                f"{self.file}: cannot be read as a tracing: {reason(error)}"
            ) from error
        steps = np.concatenate([np.zeros((0, 2, 3)), *lines])
        if not _fits(steps[..., :2].reshape(-1, 2), frame):
            raise DatasetError(
                f"{self.file}: its lines lie outside {frame.source}; are they in its pixels?"
            )
        radii = steps[..., 2]
        # Tracers fill in one radius for all where nobody measured any.
        sized = bool((radii > 0).all() and (self.file.suffix.lower() != ".swc" or np.ptp(radii)))
        spines = [_drawn(each, frame) for each in lines]
        # The steps of an SWC tree, or a line of GeoJSON, need not be one individual.
        return Label.of(frame.shape, spines, sized, individual=self.file.suffix.lower() == ".rsml")


def is_tracing(path: Path) -> bool:
    """Other JSON, such as a labelling tool's own, is none."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() in _READERS
    with path.open("rb") as file:
        return bool(re.search(rb'"format_version"(?s:.*)"width"|"Feature', file.read(500)))


def _fits(points: Array, frame: Frame) -> bool:
    inside = ((points > -1) & (points < frame.shape)).all(axis=1)
    near = (np.abs(points) <= 4 * max(frame.shape)).all()
    return not len(points) or bool(near and inside.mean() >= _MOSTLY)


def _drawn(steps: Array, frame: Frame) -> Spine:
    along = curves.rasterise(steps[:, 0], steps[:, 1])
    points = np.rint(along[:, :2]).astype(int)
    inside = ((points >= 0) & (points < frame.shape)).all(axis=1)
    return Spine.of(points[inside], np.nan_to_num(along[inside, 2]).clip(0.5)).thinned()


def _steps(points: Array, radii: Array | None) -> Array:
    """A line's points as steps. Radii count only if there is one for each."""
    known = radii is not None and len(radii) == len(points)
    line = np.column_stack([points, radii if known else np.full(len(points), np.nan)])  # type: ignore[list-item]
    return np.stack([line[:-1], line[1:]], axis=1)


def _read_rsml(file: Path, frame: Frame) -> Lines:
    require_known_turn(frame, (0, 0), file)
    lines = []
    for root in ElementTree.parse(file).iterfind(".//{*}root"):
        geometry = {
            each.tag.rpartition("}")[2].lower(): each for each in root.iterfind("{*}geometry/*")
        }
        course = geometry.get("polyline", geometry.get("rootnavspline"))
        places = [
            {k.lower(): v for k, v in each.items()} for each in (() if course is None else course)
        ]
        points = np.array([(each["y"], each["x"]) for each in places], float).reshape(-1, 2)
        samples = root.findall("{*}functions/{*}function[@name='diameter']/*")
        widths = np.array([each.get("value") or each.text for each in samples], float)
        if len(points) > 1:
            lines.append(_steps(points if "polyline" in geometry else _spline(points), widths / 2))
    return lines


def _spline(knots: Array) -> Array:
    """RootNav's roots are cardinal splines through their points."""
    slopes = np.gradient(knots, axis=0)
    t = np.linspace(0, 1, _SPLINE_STEPS, endpoint=False)[:, None, None]
    ease = t * t * (3 - 2 * t)
    curve = (1 - ease) * knots[:-1] + ease * knots[1:]
    curve += t * (1 - t) * ((1 - t) * slopes[:-1] - t * slopes[1:])
    return np.concatenate([curve.swapaxes(0, 1).reshape(-1, 2), knots[-1:]])


def _read_swc(file: Path, frame: Frame) -> Lines:
    require_known_turn(frame, (0, 0), file)
    text, rows = read_text(file, DatasetError), []
    for number, line in enumerate(text.splitlines(), 1):
        cells = re.split(r"[\s,;]+", line.partition("#")[0].replace('"', "").strip(" \t,;"))
        if cells[0][:1].isdigit():  # else it is a title, a header or an empty row
            if len(cells) < 7 or (len(cells) > 7 and re.search(r"\d,\d", line) and "." not in line):
                raise ValueError(f"line {number} should hold 7 numbers, with decimal points")
            rows.append(cells[:7])
    if not rows and "# id type" not in text:
        raise ValueError("it has no line of 7 numbers")
    table = np.array(rows, float).reshape(-1, 7)
    nodes = table[:, [3, 2, 5]]
    # SWC is in micrometres by custom, yet many tracers write pixels. Ours says which.
    if stated := re.search(r"^# pixel size: (\S+) (\S+)", text, re.MULTILINE):
        x, y = map(float, stated.groups())
    else:
        factor = METRES.get(frame.calibration.units, METRES["um"]) / METRES["um"]
        x, y = factor * frame.calibration.x, factor * frame.calibration.y
        if (x > 1 and _fits(nodes[:, :2], frame)) or not _fits(nodes[:, :2] / (y, x), frame):
            x = y = 1
    nodes = nodes / (y, x, (x * y) ** 0.5)
    places = {number: place for place, number in enumerate(table[:, 0].tolist())}
    parents = [
        place if parent < 1 and parent not in places else places[parent]
        for place, parent in enumerate(table[:, 6].tolist())
    ]
    return [np.stack([nodes, nodes[parents]], axis=1)]


def _read_geojson(file: Path, frame: Frame) -> Lines:
    document = read_geojson(file)
    if "format_version" in document:
        skeleton = Skeleton.load(file)
        require_shape(file, skeleton.shape, Path(frame.name), frame.shape)
        lone = [each.nodes[0] for each in skeleton.objects if not each.branches]
        dots = [_steps(each.points[[0, 0]], each.radii[[0, 0]]) for each in lone]
        return dots + [_steps(each.points, each.radii) for each in skeleton.branches]
    found = geometries(document, "LineString", str(file), frame.shape, frame.calibration)
    if not found and document.get("features"):
        raise ValueError("it holds no lines")
    return [_steps(line, np.array(own.get("radii", []), float)) for [line], own in found]


_READERS: dict[str, Callable[[Path, Frame], Lines]] = {
    ".json": _read_geojson,
    ".rsml": _read_rsml,
    ".swc": _read_swc,
    ".geojson": _read_geojson,
}
ENDINGS = tuple(_READERS)
