"""Writing files whole, and reading the JSON documents that midrib stores."""

import csv
import hashlib
import os
import re
import unicodedata
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, ValidationError

from midrib.base.errors import FileError, MidribError

PathLike = str | os.PathLike[str]


class Document(BaseModel):
    """Stored or typed settings: a mistyped key is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


D = TypeVar("D", bound=BaseModel)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once it is written whole."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise FileError(f"{path}: cannot be written: {reason(error)}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def is_scratch(name: str) -> bool:
    return name.endswith(".part") and bool(re.fullmatch(r"\.[0-9a-f]{32}\.part", name))


def write(path: Path, content: bytes | str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def distinct_stems(paths: Sequence[Path]) -> list[Path]:
    """Each path without its extension, or with it where another path shares the stem."""
    stems = [path.with_suffix("") for path in paths]
    # Many file systems ignore letter case. `a.jpg.png` must not take the name of `a.jpg` either.
    counts = Counter(comparable(str(name)) for name in (*stems, *paths))
    return [
        stem if counts[comparable(str(stem))] == 1 else path
        for path, stem in zip(paths, stems, strict=True)
    ]


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{path}: cannot be made: {reason(error)}") from error


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FileError(f"{path}: cannot be read: {reason(error)}") from error


def read_text(path: Path, failure: type[MidribError]) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise failure(f"{path}: cannot be read: {reason(error)}") from error
    except UnicodeError as error:
        raise failure(f"{path}: is not UTF-8 text; save it as UTF-8") from error


def read_rows(path: Path, failure: type[MidribError]) -> list[list[str]]:
    """The cells of a small table, in lower case, whichever of the usual marks separates them."""
    rows = []
    for line in comparable(read_text(path, failure)).splitlines():
        mark = next((mark for mark in "\t;|," if mark in line), " ")
        cells = next(csv.reader([line.strip(" ")], delimiter=mark, skipinitialspace=True), [])
        rows.append([cell.strip() for cell in cells])
    return rows


def read_document(path: Path, kind: type[D], failure: type[MidribError]) -> D:
    try:
        return kind.model_validate_json(read_text(path, failure))
    except ValidationError as error:
        raise failure(f"{path}: {explain(error)}") from error


def reason(error: Exception) -> str:
    """An error's cause, without the path that the caller names already."""
    return str(getattr(error, "strerror", None) or error)


def explain(error: ValidationError) -> str:
    """The first few problems of a document, on one line."""
    problems = []
    for problem in error.errors()[:3]:
        key = ".".join(map(str, problem["loc"]))
        if key == "format_version" and isinstance(problem["input"], int) and problem["input"] > 1:
            return f"has format version {problem['input']}, which needs a newer midrib"
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.append(f"{key}: {cause}" if key else cause)
    return "; ".join(problems)


def printable(name: str) -> str:
    """A name as text that any format can hold. A control code or a stray byte is written as %1B."""
    if name.isprintable():
        return name
    unfit = "Cc", "Cs", "Cn", "Zl", "Zp"
    return "".join(
        quote(c, errors="surrogateescape" if "\udc80" <= c <= "\udcff" else "surrogatepass")
        if unicodedata.category(c) in unfit
        else c
        for c in name
    )


def comparable(name: str) -> str:
    """Alike for names that differ only in letter case, or in how macOS stores an accent."""
    return unicodedata.normalize("NFC", name).casefold()
