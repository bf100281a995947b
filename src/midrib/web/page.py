"""The page: the pictures, their settings and the download, beside the editor."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nicegui import events, run, ui

from midrib.base import files
from midrib.base.errors import MidribError
from midrib.batch.samples import DARK_MASK, PHOTOGRAPHS, sample
from midrib.formats import FORMATS
from midrib.inference.card import locate, read_card
from midrib.web.bench import MOST_BYTES, Bench
from midrib.web.editor import Editor
from midrib.web.item import MASK, Item, Settings
from midrib.web.widgets import Dial, button, confirmed, tell

_KINDS = {"default": "Objects", "lines": "Thin structures", MASK: "A mask"}
_SAMPLES = {"default": PHOTOGRAPHS["default"][1], "lines": PHOTOGRAPHS["lines"][0], MASK: DARK_MASK}
_TOO_LARGE = f"is above the page's limit of {MOST_BYTES // 10**6:,} MB; the command takes it"
_STYLE = Path(__file__).with_name("page.css")


class Page:
    def __init__(self, bench: Bench, models: Sequence[str]) -> None:
        self.bench, self._listed = bench, list[tuple[Item, str, bool]]()
        self._rows: dict[Item, tuple[ui.item, ui.item_label]] = {}
        self._dialled: Any = None
        ui.add_css(_STYLE)
        ui.colors(primary="#1a5ca5")
        with ui.element().classes("bench"):
            with ui.column().classes("side"):
                ui.label("midrib").classes("text-2xl font-bold").props("role=heading aria-level=1")
                self._add_pictures()
                self._add_settings(models)
            with ui.column().classes("main"):
                self._editor = Editor(bench, self._changed)
        self._changed()
        ui.timer(0.1, self._refresh)

    def _add_pictures(self) -> None:
        ui.label("The pictures show").classes("font-medium")
        with ui.grid(columns="1fr auto").classes("w-full items-center gap-y-0"):
            self._kind = ui.radio(_KINDS, on_change=lambda event: self._set_kind(event.value))
            self._kind.props("dense").classes("kinds")
            for kind, text in _KINDS.items():
                sampler = button("Sample", lambda kind=kind: self._add_sample(kind))
                sampler.props(f'flat aria-label="Sample: {text}"')
        upload = ui.upload(
            label="Drop pictures or films here",
            multiple=True,
            auto_upload=True,
            max_file_size=MOST_BYTES,
        )
        upload.props("flat bordered").classes("w-full").on_multi_upload(self._receive)
        upload.on("finish", upload.reset, [])
        names = "(rejected) => emit(rejected.map(each => each.file.name))"
        upload.on("rejected", self._refuse, js_handler=names)
        self._progress = ui.linear_progress(show_value=False)
        self._list = ui.list().props('dense separator aria-label="Pictures"').classes("pictures")

    def _add_settings(self, models: Sequence[str]) -> None:
        self._size = ui.input(
            "Pixel size", placeholder="such as 0.2mm or 600dpi", validation=self._try_size
        )
        self._size.props('dense hint="Empty: as the file says, or pixels"').classes("w-full")
        button("Use this size for all", self._share_size).props("flat")
        self._prune = Dial("Prune branches below (pixels)", 1, lambda value: self._set(prune=value))
        with ui.expansion("More settings").props("dense").classes("w-full"):
            self._model = ui.select([*models, MASK], label="Model").props("dense").classes("w-full")
            self._model.on_value_change(lambda event: self._set_model(event.value))
            self._threshold = Dial("Threshold", 0.01, lambda value: self._set(threshold=value))
            formats = ui.select(
                [f for f in FORMATS if f != "csv"],
                label="Files beside the tables",
                multiple=True,
                value=[f for f in self.bench.formats if f != "csv"],
            )
            formats.props("dense use-chips").classes("w-full")
            formats.on_value_change(lambda event: setattr(self.bench, "formats", event.value))
            button("Ask again how to read this picture", self._forget_answers)
        with ui.row():
            self._download = ui.button("Download all", on_click=self._send).props(
                "no-caps unelevated"
            )
            button("Clear", self._clear)

    async def _receive(self, event: events.MultiUploadEventArguments) -> None:
        added = []
        for file in event.files:
            try:
                if file.size() > MOST_BYTES:
                    raise MidribError(_TOO_LARGE)
                await file.save(path := self.bench.place_for(file.name))
                added.append(self.bench.add(path))
            except (MidribError, OSError) as error:
                tell(f"left out {files.printable(file.name)}: {files.reason(error)}")
        self._choose(added[0] if added else self.bench.shown)

    def _refuse(self, event: events.GenericEventArguments) -> None:
        for name in [event.args] if isinstance(event.args, str) else event.args:
            tell(f"left out {files.printable(name)}: {_TOO_LARGE}")

    async def _add_sample(self, kind: str) -> None:
        await self._set_kind(kind)
        path = shutil.copy(sample(_SAMPLES[kind]), self.bench.place_for(_SAMPLES[kind]))
        self._choose(
            self.bench.add(Path(path), {"mask": True, "invert": True} if kind == MASK else {})
        )

    def _choose(self, item: Item | None) -> None:
        self.bench.shown = item
        self._changed()

    async def _set_kind(self, kind: str) -> None:
        if kind != _kind_of(self.bench.settings.model):
            await self._set_model(kind)

    async def _set_model(self, model: str) -> None:
        if model != self.bench.settings.model and await self._set(model=model, threshold=None):
            self.bench.table = "strands" if _kind_of(model) == "lines" else "objects"

    async def _set(self, **changes: Any) -> bool:
        wanted = replace(self.bench.settings, **changes)
        if agreed := await self._may_discard(self.bench.at_stake(wanted)):
            self.bench.settings = wanted
        self._changed()
        return agreed

    async def _may_discard(self, items: Sequence[Item]) -> bool:
        names = ", ".join(each.path.name for each in items[:3]) + " and more" * (len(items) > 3)
        return not items or await confirmed(
            f"This discards your corrections to {names}.", "Discard them"
        )

    async def _forget_answers(self) -> None:
        if (item := self.bench.shown) and await self._may_discard([item] * item.corrected):
            item.answers = {k: v for k, v in item.answers.items() if k == "oblong"}
            self._changed()

    async def _clear(self) -> None:
        if await confirmed("Remove all pictures and corrections from the page?", "Remove them"):
            self.bench.clear()
            self._changed()

    def _try_size(self, text: str | None) -> str | None:
        """Takes it if it is one."""
        text = (text or "").strip() or None
        try:
            if not (item := self.bench.shown):
                self.bench.set_pixel_size(Item(Path()), text)
                self.bench.pixel_size = text
            elif text != item.pixel_size:
                self.bench.set_pixel_size(item, text)
                self.bench.update()
        except MidribError:
            return "Give a number and a unit, such as 0.2mm, or 600dpi"
        return None

    def _share_size(self) -> None:
        if self._size.validate():
            self.bench.pixel_size = self._size.value.strip() or None
            for item in self.bench.items:
                self.bench.set_pixel_size(item, self.bench.pixel_size)
            self._changed()

    async def _send(self) -> None:
        if not self._size.validate():
            return tell("mend the pixel size first")
        self._download.props("loading")
        try:
            ui.download.content(await run.io_bound(self.bench.archive) or b"", "midrib.zip")
        except (MidribError, OSError) as error:
            tell(str(error))
        finally:
            self._download.props(remove="loading")

    def _changed(self) -> None:
        """Start the work, and let the controls show the bench as it now is."""
        bench, settings = self.bench, self.bench.settings
        bench.update()
        self._kind.value, self._model.value = _kind_of(settings.model), settings.model
        self._size.value = (bench.shown.pixel_size if bench.shown else bench.pixel_size) or ""
        self._download.enabled, self._dialled = bool(bench.items), None

    async def _refresh(self) -> None:
        bench, shown = self.bench, self.bench.shown
        side = max(shown.history[0].shape) if shown and shown.history else 200
        if self._dialled != (dialled := (bench.settings, side)):
            self._dialled = dialled
            self._set_dials(bench.settings, side)
        listed = [(each, each.state(), each is shown) for each in bench.items]
        if listed != self._listed:
            self._listed = listed
            self._show_list()
        await self._editor.refresh()

    def _set_dials(self, settings: Settings, side: int) -> None:
        self._prune.set(settings.prune, 0, side)
        self._threshold.box.visible = settings.model != MASK
        if settings.model != MASK:
            usual = read_card(locate(settings.model)).decoding.threshold
            self._threshold.set(settings.threshold or usual, 0.05, 0.95)

    def _show_list(self) -> None:
        """Rows are changed and not made anew, so that the keyboard keeps its place."""
        items = self.bench.items
        for item in self._rows.keys() - set(items):
            self._rows.pop(item)[0].delete()
        for item, state, shown in self._listed:
            if item not in self._rows:
                with (
                    self._list,
                    ui.item(on_click=lambda item=item: self._choose(item)) as row,
                    ui.item_section(),
                ):
                    ui.item_label(item.path.name).classes("break-all")
                    self._rows[item] = row, ui.item_label().props("caption")
            row, caption = self._rows[item]
            caption.text = state
            row.props(f":active={str(shown).lower()}")
        done = sum(bool(each.found and each.found.done) for each in items)
        self._progress.visible, self._progress.value = done < len(items), done / (len(items) or 1)


def _kind_of(model: str) -> str:
    if model == MASK:
        return MASK
    return "default" if read_card(locate(model)).sizing.mode == "area" else "lines"
