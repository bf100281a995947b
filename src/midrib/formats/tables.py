"""Rows for branches and for objects, and CSV."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from midrib.skeleton import Object, Skeleton
from midrib.skeleton.document import rounded
from midrib.skeleton.parts import CURVE_MEASUREMENTS, OBJECT_MEASUREMENTS

Row = dict[str, Any]
_IDENTITY = ("file", "object", "label", "touches_border", "units")
BRANCH_COLUMNS = (*_IDENTITY, "branch", "start_node", "end_node", *CURVE_MEASUREMENTS)
OBJECT_COLUMNS = (*_IDENTITY, *OBJECT_MEASUREMENTS)


def branch_rows(skeleton: Skeleton) -> list[Row]:
    return [
        _identity(skeleton, each)
        | {"branch": branch.number, "start_node": branch.start, "end_node": branch.end}
        | branch.measurements()
        for each in skeleton.objects
        for branch in each.branches
    ]


def object_rows(skeleton: Skeleton) -> list[Row]:
    return [_identity(skeleton, each) | each.measurements() for each in skeleton.objects]


def encode_branches(skeleton: Skeleton) -> bytes:
    return encode_table(branch_rows(skeleton), BRANCH_COLUMNS)


def encode_table(rows: Iterable[Row], columns: Sequence[str]) -> bytes:
    """With a byte order mark, without which Excel garbles names that are not ASCII."""
    header = dict(zip(columns, columns, strict=True))
    return codecs.BOM_UTF8 + encode_rows([header, *rows], columns)


def encode_rows(rows: Iterable[Row], columns: Sequence[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_inert(row[column]) for column in columns] for row in map(rounded, rows)
    )
    return text.getvalue().encode()


def _identity(skeleton: Skeleton, each: Object) -> Row:
    values = skeleton.source or "", each.number, each.label, each.touches_border, skeleton.units
    return dict(zip(_IDENTITY, values, strict=True))


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value
