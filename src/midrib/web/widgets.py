"""Small controls that several parts of the page use. All show their text as text."""

from collections.abc import Callable
from typing import Any

from nicegui import ui


def button(text: str, action: Callable[..., Any]) -> ui.button:
    return ui.button(text, on_click=action).props("no-caps outline dense").classes("px-3")


def tell(message: str) -> None:
    ui.notify(
        message[:1].upper() + message[1:], close_button="Close", timeout=15_000, multi_line=True
    )


async def confirmed(question: str, yes: str) -> bool:
    with ui.dialog() as dialog, ui.card():
        ui.label(question)
        with ui.row():
            button("Cancel", lambda: dialog.submit(False)).props("autofocus")
            button(yes, lambda: dialog.submit(True))
    answer = await dialog
    dialog.delete()
    return bool(answer)


class Dial:
    """A number to type or to slide, which says so when it is out of its range."""

    def __init__(self, label: str, step: float, on_change: Callable[[float], Any]) -> None:
        self._low, self._high, self._value, self._on_change = 0.0, 1.0, 0.0, on_change
        with ui.column().classes("w-full gap-0") as self.box:
            self._number = ui.number(label, step=step, validation=self._complaint)
            self._slider = ui.slider(min=0, max=1, step=step).props(f'aria-label="Slide: {label}"')
        self._number.props("dense").classes("w-full")
        self._number.on("change", lambda: self._chosen(self._number.value), [])
        self._slider.on("change", lambda event: self._chosen(event.args))

    def set(self, value: float, low: float, high: float) -> None:
        self._low, self._high, self._value = low, max(high, value), value
        self._slider.props(f":min={low} :max={self._high}")
        self._number.value = self._slider.value = value

    def _complaint(self, value: float | None) -> str | None:
        if value is not None and self._low <= value <= self._high:
            return None
        return f"Give a number from {self._low:g} to {self._high:g}; it is still {self._value:g}"

    def _chosen(self, value: float | None) -> Any:
        return None if value is None or self._complaint(value) else self._on_change(value)
