"""The table of a picture's objects, strands or branches. The browser holds one page of it."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from midrib.skeleton import Skeleton
from midrib.skeleton.meanings import MEANINGS
from midrib.skeleton.measuring import Columns

SHOWN = {
    "objects": (
        *("object", "tip_to_tip_length", "mean_width", "max_width", "area", "length"),
        *("ends", "junctions", "loops", "touches_border"),
    ),
    "strands": ("strand", "object", "tip_to_tip_length", "mean_width", "max_width", "tortuosity"),
    "branches": ("branch", "object", "length", "mean_width", "tortuosity", "order", "angle"),
}
_ROWS = 10


class PartsTable:
    def __init__(self, on_pick: Callable[[int | None], Any]) -> None:
        self._columns: Columns = {}
        self._kind, self._order = "objects", list[int]()
        paging = {"rowsPerPage": _ROWS, "page": 1, "rowsNumber": 0}
        self._table = ui.table(
            rows=[], columns=[], row_key="number", selection="single", pagination=paging
        )
        self._table.props(f'dense flat bordered :rows-per-page-options="[{_ROWS}]"')
        self._table.props('no-data-label="No rows"').classes("w-full")
        self._table.on("request", lambda e: self._turn(e.args["pagination"]))
        self._table.on("row-click", lambda e: on_pick(e.args[1]["number"]), [[], ["number"], None])
        self._table.on_select(lambda e: on_pick(e.selection[0]["number"] if e.selection else None))
        with ui.expansion("What the columns mean").props("dense").classes("w-full"):
            self._meanings = ui.column().classes("gap-1")

    def show(self, kind: str, skeleton: Skeleton | None, columns: Columns) -> None:
        units, paging = skeleton.units if skeleton else "px", self._table.pagination
        titles = {name: _title(name, units) for name in SHOWN[kind]}
        if kind != self._kind:
            paging = paging | {"page": 1, "sortBy": None}
        self._kind, self._columns = kind, {name: columns.get(name, []) for name in titles}
        self._table.columns = [
            {"name": name, "field": name, "label": title, "sortable": True}
            for name, title in titles.items()
        ]
        self._meanings.clear()
        with self._meanings:
            for name, title in titles.items():
                ui.label(f"{title}: {MEANINGS[name]}")
        self._table.selected = []
        self._turn(paging)

    def select(self, number: int | None) -> None:
        """Turn to its page."""
        if number is not None and number in self._numbers:
            place = self._order.index(self._numbers.index(number))
            self._turn(self._table.pagination | {"page": place // _ROWS + 1})
        self._table.selected = [row for row in self._table.rows if row["number"] == number]

    @property
    def _numbers(self) -> list[int]:
        return self._columns.get(SHOWN[self._kind][0], [])

    def _turn(self, paging: dict[str, Any]) -> None:
        values = self._columns.get(paging.get("sortBy") or "", self._numbers)
        self._order = sorted(
            range(len(values)), key=lambda k: values[k] or 0, reverse=bool(paging.get("descending"))
        )
        page = min(paging["page"], max(1, -(-len(values) // _ROWS)))
        self._table.pagination = paging | {"page": page, "rowsNumber": len(values)}
        self._table.rows = [
            {"number": self._numbers[k]}
            | {name: _cell(own[k]) for name, own in self._columns.items()}
            for k in self._order[(page - 1) * _ROWS :][:_ROWS]
        ]


def _title(name: str, units: str) -> str:
    title = name.replace("_", " ").capitalize()
    if name == "area":
        return f"{title} ({units}\N{SUPERSCRIPT TWO})"
    return f"{title} ({units})" if name.endswith(("length", "width")) else title


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return round(value) if value >= 1000 else float(f"{value:.4g}")
    return value
