"""The picture on show, its table, and the tools that correct its skeleton."""

import asyncio
import math
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
from nicegui import events, run, ui

from midrib import drawing
from midrib.base.errors import DoubtError, MidribError
from midrib.graph.chains import Chains
from midrib.reading.calibration import METRES
from midrib.skeleton import Skeleton
from midrib.web.bench import Bench
from midrib.web.item import AS_PHOTOGRAPH, MASK, Item
from midrib.web.table import SHOWN, PartsTable
from midrib.web.viewer import Point, Viewer
from midrib.web.widgets import button, tell

_TOOLS = {
    "Pick": "Click a part to see its row.",
    "Cut": "Click where the skeleton should be parted.",
    "Join": "Click the two places to link.",
    "Region": "Click two opposite corners of what should stay.",
    "Scale": "Click both ends of a length that you know.",
}
_KEYS = (
    "Keyboard: arrows pan, + and - zoom, Enter clicks at the cross, Delete removes, Ctrl+Z undoes."
)
_LONGEST_SIDE, _LOSSLESS_PIXELS = 8192, 2_000_000
pictures: dict[str, bytes] = {}  # one for each open page, by a name that only it knows


class Editor:
    def __init__(self, bench: Bench, on_change: Callable[[], Any]) -> None:
        self.bench, self._on_change = bench, on_change
        self._skeleton: Skeleton | None = None
        self._picked: int | None = None
        self._first: Point | None = None
        self._seen: dict[str, Any] = {}
        self._address = ""
        self._notice = ui.row().classes("notice").props("role=status")
        with ui.row().classes("items-center gap-2"):
            self._tool = ui.toggle(list(_TOOLS), value="Pick", on_change=self._change_tool)
            self._tool.props("no-caps dense unelevated padding='4px 9px'")
            self._remove = button("Remove", self.remove)
            self._undo = button("Undo", self.undo)
            self._hint = ui.label(_TOOLS["Pick"]).classes("text-sm")
        self._viewer = Viewer(self._at)
        with ui.row().classes("w-full items-center no-wrap") as self._frames:
            self._frame = (
                ui.number("Frame", value=0, min=0, precision=0).props("dense").classes("w-20")
            )
            self._film = ui.slider(min=0, max=1, value=0).props('aria-label="Step through frames"')
        self._frame.on_value_change(lambda event: self._step(event.value))
        self._film.on("change", lambda event: self._frame.set_value(event.args))
        kinds = {kind: kind.capitalize() for kind in SHOWN}
        self._kind = ui.toggle(
            kinds, value=bench.table, on_change=lambda e: setattr(bench, "table", e.value)
        )
        self._kind.props("no-caps dense unelevated padding='4px 9px'")
        self._table = PartsTable(lambda number: self._pick(number, seek=True))
        ui.label(_KEYS).classes("text-sm text-gray-600")
        ui.keyboard(self._key, ignore=["input", "select", "textarea"])
        ui.context.client.on_delete(lambda: pictures.pop(self._address, None))

    async def refresh(self) -> None:
        """Bring up to date whatever has changed, the lines before the slower table."""
        item, kind = self.bench.shown, self.bench.table
        await self._viewer.map.initialized()
        history, found = item.history if item else [], item and item.found
        count = len(found.histories) if found else 0
        if self._changed("frames", (item, count)):
            self._frames.visible = count > 1
            self._film.props(f":max={max(count - 1, 1)}")
            self._frame.value = self._film.value = item.place if item else 0
        if self._changed("notice", (item, found, item and (item.state(), item.pixel_size))):
            self._explain(item)
        if self._changed(
            "skeleton", (item, history and history[-1]._graph, item and item.pixel_size, kind)
        ):
            await self._show(item, history, kind)
        frame = history and found and (found.pipeline.planes, history[0].provenance.frame)
        if (frame or not found or found.done) and self._changed("picture", (item, frame or found)):
            await self._show_picture(item if history else None)

    async def remove(self) -> None:
        if (picked := self._picked) is not None:
            await self._edit(lambda skeleton: skeleton.without(**{self.bench.table: [picked]}))

    async def undo(self) -> None:
        if self.bench.shown and len(history := self.bench.shown.history) > 1:
            history.pop()
            await self.refresh()

    def _changed(self, part: str, state: Any) -> bool:
        changed, self._seen[part] = self._seen.get(part) != state, state
        return bool(changed)

    async def _show(self, item: Item | None, history: list[Skeleton], kind: str) -> None:
        try:
            skeleton = self._skeleton = item.in_units(history[-1]) if item and history else None
        except MidribError:  # the notice says why
            skeleton = self._skeleton = None
        self._viewer.show_skeleton(skeleton, history[0] if history else None, kind == "strands")
        self._pick(None)
        self._undo.enabled, self._kind.value = len(history) > 1, kind
        await asyncio.sleep(0.02)  # in which the lines are sent
        columns = await run.io_bound(skeleton.table, kind) if skeleton else {}
        if skeleton is self._skeleton:
            self._table.show(kind, skeleton, columns or {})
            self._table.select(self._picked)

    async def _show_picture(self, item: Item | None) -> None:
        wanted = self._seen["picture"]
        content = await run.io_bound(_encoded, item) if item else None
        if wanted is self._seen["picture"]:
            pictures.pop(self._address, None)
            if item and item.history and content:
                pictures[address := uuid.uuid4().hex] = content
                self._address = address
                self._viewer.show_picture(f"/picture/{address}", item.history[0].shape)
            else:
                self._viewer.show_picture(None)

    def _explain(self, item: Item | None) -> None:
        self._notice.clear()
        message, problem = _message(item, self.bench), item and item.found and item.found.problem
        self._notice.visible = bool(message)
        with self._notice:
            ui.label(message)
            if item and isinstance(problem, DoubtError):
                as_mask = item.own(self.bench.settings).model == MASK
                other = AS_PHOTOGRAPH if as_mask and "Labels" in str(problem.answers) else {}
                for text, options in (problem.answers | other).items():
                    button(text, lambda options=options: self._answer(problem, options))

    def _answer(self, doubt: DoubtError, options: dict[str, Any]) -> None:
        self.bench.answer(doubt, options)
        self._on_change()

    def _step(self, frame: float | None) -> None:
        if (item := self.bench.shown) and item.found and item.found.histories and frame is not None:
            item.place = self._film.value = min(max(int(frame), 0), len(item.found.histories) - 1)

    def _change_tool(self) -> None:
        self._first, self._hint.text = None, _TOOLS[self._tool.value]

    async def _key(self, event: events.KeyEventArguments) -> None:
        if event.action.keydown and event.key.delete:
            await self.remove()
        elif (
            event.action.keydown
            and event.key == "z"
            and (event.modifiers.ctrl or event.modifiers.meta)
        ):
            await self.undo()

    async def _at(self, point: Point) -> None:
        tool, first = self._tool.value, self._first
        if not self._skeleton:
            return
        if tool == "Pick":
            chains, numbers = _parts(self._skeleton, self.bench.table)
            distances = np.hypot(*(chains.points - point).T)
            self._pick(int(numbers[chains.chain_of[distances.argmin()]]) if len(chains) else None)
        elif tool == "Cut":
            await self._edit(lambda skeleton: skeleton.cut(point))
        elif first is None:
            self._pick(None)
            self._first = point
            self._viewer.mark(point)
        else:
            self._first = None
            self._viewer.highlight(None)
            (top, bottom), (left, right) = map(sorted, zip(first, point, strict=True))
            if tool == "Join":
                await self._edit(lambda skeleton: skeleton.join(first, point))
            elif tool == "Region":
                await self._edit(
                    lambda s: s.within((left, top, right - left + 1, bottom - top + 1))
                )
            else:
                await self._set_scale(math.dist(first, point))

    def _pick(self, number: int | None, *, seek: bool = False) -> None:
        self._picked, self._remove.enabled = number, number is not None
        self._table.select(number)
        if self._skeleton and number is not None:
            chains, numbers = _parts(self._skeleton, self.bench.table)
            self._viewer.highlight(chains.only(np.flatnonzero(numbers == number)), seek=seek)
        else:
            self._viewer.highlight(None)

    async def _edit(self, edit: Callable[[Skeleton], Skeleton]) -> None:
        if self.bench.shown and (history := self.bench.shown.history):
            try:
                history.append(edit(history[-1]))
            except MidribError as error:
                tell(str(error))
            await self.refresh()

    async def _set_scale(self, pixels: float) -> None:
        with ui.dialog() as dialog, ui.card():
            ui.label(f"You marked {pixels:.1f} pixels. How long is that?")
            length = ui.number("Known length").props("autofocus")
            length.on("keydown.enter", lambda: dialog.submit(True), [])
            units = ui.select(list(METRES), label="Unit", value="mm").classes("w-full")
            button("Set the scale", lambda: dialog.submit(True))
        if await dialog and self.bench.shown:
            if pixels and (length.value or 0) > 0:
                self.bench.set_pixel_size(
                    self.bench.shown, f"{length.value / pixels:.5g}{units.value}"
                )
                self._tool.value = "Pick"
                self._on_change()
            else:
                tell("the scale needs two different points, and a length above 0")
        dialog.delete()


def _parts(skeleton: Skeleton, kind: str) -> tuple[Chains, Any]:
    """Lines, and the number of the row that each belongs to."""
    graph = skeleton._graph
    if kind == "strands":
        return graph.strands.chains, np.arange(1, len(graph.strands.chains) + 1)
    if kind == "branches":
        return graph.branches, graph.branch_numbers
    lone = np.flatnonzero(graph.degrees == 0)
    numbers = np.concatenate([graph.owners[graph.ends[:, 0]], graph.owners[lone]])
    return graph.branches.followed_by(graph.nodes.only(lone)), numbers


def _encoded(item: Item) -> bytes:
    picture = drawing.shrunk(item.frame().rgb, _LONGEST_SIDE)
    small = picture.size <= 3 * _LOSSLESS_PIXELS
    return (drawing.encode_png if small else drawing.encode_jpeg)(picture)


def _message(item: Item | None, bench: Bench) -> str:
    if not item:
        return "Add pictures, or try a sample."
    problem = item.found and item.found.problem
    if isinstance(problem, DoubtError):
        return problem.question
    if problem:
        return str(problem).replace(str(item.path), item.path.name)
    if not item.history:
        return ""
    try:
        empty = not item.in_units(item.history[0])._graph.regions
    except MidribError:
        return (
            "This file states no resolution that is a scale. Type a pixel size, or mark a length."
        )
    if empty and item.own(bench.settings).model == MASK:
        return "This mask holds no object."
    return "Nothing was found. Try another kind of picture, or a lower threshold." * empty
