"""Tables as CSV."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from midrib.skeleton import Skeleton
from midrib.skeleton.document import rounded
from midrib.skeleton.measuring import Columns

Row = dict[str, Any]


def rows_of(columns: Columns) -> list[Row]:
    rows = zip(*map(rounded, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def encode_branches(skeleton: Skeleton) -> bytes:
    columns = skeleton.table("branches")
    return encode_header(columns) + encode_columns(columns).encode()


def encode_columns(columns: Columns) -> str:
    return encode_rows(zip(*columns.values(), strict=True))


def encode_table(rows: Iterable[Row], columns: Sequence[str]) -> bytes:
    cells = ([row[column] for column in columns] for row in rows)
    return encode_header(columns) + encode_rows(cells).encode()


def encode_header(columns: Iterable[str]) -> bytes:
    """With a byte order mark, without which Excel garbles names that are not ASCII."""
    return codecs.BOM_UTF8 + encode_rows([columns]).encode()


def encode_rows(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, rounded(row)) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
