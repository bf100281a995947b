"""The picture, which pans and zooms, with its skeleton as lines."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from nicegui import ui

from midrib import drawing
from midrib.base.arrays import Array, Shape
from midrib.graph.chains import Chains
from midrib.skeleton import Skeleton

Point = tuple[float, float]
# Leaflet shows a map. A picture is laid on so small a patch of the equator that it stays flat.
_DEGREES = np.array([-1e-6, 1e-6])
_COLOURS = 8
_CELLS = 4  # along each side. Lines are sent by cell and colour, so that an edit sends only a few.
_STRIDE = 3
_LINE = {"weight": 3, "interactive": False}
_PICKED = {"color": "white", "weight": 9, "opacity": 0.85, "interactive": False}


class Viewer:
    def __init__(self, on_point: Callable[[Point], Any]) -> None:
        options = {"preferCanvas": True, "attributionControl": False, "zoomSnap": 0}
        options |= {"minZoom": 14, "maxZoom": 26, "doubleClickZoom": False, "keyboardPanDelta": 20}
        with ui.element().classes("viewer"):
            self.map = ui.leaflet(zoom=20, options=options).props('aria-label="Picture"')
            self.map.clear_layers()  # it comes with a street map from another host
            ui.element().classes("crosshair")
        self._legend = ui.row().classes("items-center gap-0 text-sm").props('aria-label="Legend"')
        self.map.on("map-click", lambda e: on_point(_point(*e.args["latlng"].values())), ["latlng"])
        self.map.on("keydown.enter.self", lambda: on_point(_point(*self.map.center)), [])
        self._shape: Shape | None = None
        self._picture: Any = None
        self._lines: dict[int, tuple[float, Any]] = {}
        self._picked = self._layer("polyline", [], _PICKED)

    def show_picture(self, address: str | None, shape: Shape = (1, 1)) -> None:
        """A picture of the same size as the last keeps its place and zoom."""
        if self._picture:
            self.map.remove_layer(self._picture)
        bounds = _places(np.array([(0, 0), shape]) - 0.5)
        self._picture = address and self._layer(
            "imageOverlay", address, bounds, {"pane": "tilePane"}
        )
        if address and shape != self._shape:
            self._shape = shape
            self.map.run_map_method("fitBounds", bounds, {"animate": False})

    def show_skeleton(
        self, skeleton: Skeleton | None, original: Skeleton | None, by_strand: bool
    ) -> None:
        """The `original` fixes the range of widths, so that an edit recolours nothing."""
        groups: dict[int, float] = {}
        if skeleton and original:
            chains, colours, palette = self._coloured(skeleton, original, by_strand)
            cells = chains.points[chains.firsts] * _CELLS // skeleton.shape @ (_CELLS, 1)
            keys = (2 * cells + by_strand) * _COLOURS + colours
            marks = np.bincount(keys, chains.sums(np.sqrt(chains.points @ (1.0, np.pi))) + 1)
            groups = {key: marks[key] for key in marks.nonzero()[0].tolist()}
        else:
            self._legend.clear()
        for key in [key for key, (mark, _) in self._lines.items() if groups.get(key) != mark]:
            self.map.remove_layer(self._lines.pop(key)[1])
        for key in groups.keys() - self._lines.keys():
            style = _LINE | {"color": palette[key % _COLOURS]}
            lines = _polylines(chains.only(np.flatnonzero(keys == key)))
            self._lines[key] = groups[key], self._layer("polyline", lines, style)

    def highlight(self, chains: Chains | None, *, seek: bool = False) -> None:
        self._picked.run_method("setLatLngs", _polylines(chains) if chains else [])
        if chains and seek:
            margin = 2 * chains.radii.max() + 40
            box = np.array([chains.points.min(axis=0) - margin, chains.points.max(axis=0) + margin])
            self.map.run_map_method("fitBounds", _places(box), {"animate": False})

    def mark(self, point: Point) -> None:
        self.highlight(Chains.of([np.rint([point]).astype(int)], [np.zeros(1)]))

    def _coloured(
        self, skeleton: Skeleton, original: Skeleton, by_strand: bool
    ) -> tuple[Chains, Array, list[str]]:
        graph = skeleton._graph
        self._legend.clear()
        if by_strand:  # by their places, since an edit changes their numbers
            chains, palette = graph.strands.chains, _hex(drawing.distinct_colours(range(_COLOURS)))
            with self._legend:
                ui.label("Colours tell the strands apart.")
            return (
                chains,
                chains.points[chains.outermost].reshape(-1, 4) @ (1, 3, 5, 2) % _COLOURS,
                palette,
            )
        chains = graph.branches.followed_by(graph.nodes.only(np.flatnonzero(graph.degrees == 0)))
        radii = original._graph.discs[1]
        low, high = (radii.min(), radii.max()) if len(radii) else (0, 0)
        palette = _hex(drawing.width_colours(np.arange(_COLOURS), 0, _COLOURS - 1))
        size = 2 * (skeleton.calibration.x * skeleton.calibration.y) ** 0.5
        with self._legend:
            ui.label(f"Width {size * low:.3g}").classes("mr-2")
            for colour in palette:
                ui.element().classes("w-4 h-3").style(f"background: {colour}")
            ui.label(f"{size * high:.3g} {skeleton.units}").classes("ml-2")
        shares = (chains.sums(chains.radii) / chains.sizes - low) / (high - low or 1)
        return chains, (_COLOURS * shares).astype(int).clip(0, _COLOURS - 1), palette

    def _layer(self, name: str, *arguments: Any) -> Any:
        return self.map.generic_layer(name=name, args=list(arguments))


def _polylines(chains: Chains) -> list[list[list[float]]]:
    kept = (np.arange(len(chains.points)) - chains.firsts[chains.chain_of]) % _STRIDE == 0
    kept[chains.lasts] = True
    lines = np.split(chains.line[kept], kept.cumsum()[chains.lasts[:-1]])
    return [_places(each if len(each) > 1 else each + ((0, -1), (0, 1))) for each in lines]


def _places(points: Array) -> list[list[float]]:
    return list((points * _DEGREES).round(8).tolist())


def _point(latitude: float, longitude: float) -> Point:
    row, column = ((latitude, longitude) / _DEGREES).tolist()
    return row, column


def _hex(colours: Sequence[Array] | Array) -> list[str]:
    return [f"#{each.tobytes().hex()}" for each in colours]
