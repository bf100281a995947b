"""What midrib knows of each input of an output folder, noted in hidden files beside its results."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from midrib.base import files
from midrib.base.errors import FileError
from midrib.base.files import Document
from midrib.base.owned import LEDGER
from midrib.formats import FORMATS, OVERLAYS

FRAMES = ".frames"  # ends the name of the folder with a film's files for each frame


class Record(Document):
    source: str = ""  # the input's name
    name: str = ""  # its place in the input tree
    origin: str = ""  # a fingerprint of its whole path, which a shared folder should not tell
    stamp: tuple[int, ...] = ()  # its size and times; while they stay, it is not read again
    content: str = ""  # the fingerprints of the input and of the settings that gave the results
    settings: str = ""
    formats: list[str] = []
    files: dict[str, str] = {}  # the fingerprint of each result, by its path from the stem's folder
    columns: list[str] = []  # of its rows in pictures.csv, beyond the usual
    problem: str = ""  # why the results are missing, or are those of an earlier run
    # Release 0.2 noted only the source, a digest for each format, and the rows of objects.csv.
    digests: dict[str, str] = {}
    objects: list[dict[str, Any]] = []


class Entry(Document):
    """A line of a journal: what one frame gave."""

    files: dict[str, str] = {}
    picture: dict[str, Any] = {}
    objects: str = ""  # rows of CSV
    strands: str = ""
    # Only while a film is at work: enough to go on with no model, if the work has the same key.
    key: str = ""
    skeleton: str = ""


@dataclass(frozen=True)
class Outputs:
    """The files of one input, which share a stem."""

    stem: Path

    def name_of(self, format_name: str, frame: int | None = None, film: bool = False) -> str:
        """The path of a result, from the stem's folder. A film's overlay and table are one file."""
        suffix = FORMATS[format_name].suffix
        if film and format_name in OVERLAYS:
            return self.stem.name + suffix.replace(".png", ".mp4")
        if film and format_name != "csv":
            return f"{self.stem.name}{FRAMES}/{frame:06}{suffix}"
        return self.stem.name + suffix

    def read_record(self) -> Record:
        """An absent or damaged record only means that the work is done again."""
        with suppress(OSError, ValidationError):
            return Record.model_validate_json(self.record_file.read_bytes())
        return Record()

    def write_record(self, record: Record) -> None:
        files.write(self.record_file, record.model_dump_json(exclude_defaults=True))

    @property
    def record_file(self) -> Path:
        return self._noted(".json")

    @property
    def rows_file(self) -> Path:
        return self._noted(".rows")

    @property
    def journal_file(self) -> Path:
        """Its rows while they are being made. Each file is noted there before it is written."""
        return self._noted(".journal")

    def _noted(self, ending: str) -> Path:
        return Path(self.stem.parent, LEDGER, self.stem.name + ending)


def read_entries(path: Path) -> Iterator[Entry]:
    """A line that a crash cut short is passed over."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(ValidationError):
                yield Entry.model_validate_json(line)


def is_output(path: Path) -> bool:
    name = path.name.replace(".mp4", ".png")
    for format_name, each in FORMATS.items():
        if name.endswith(each.suffix) and name != each.suffix:
            stem = path.with_name(name.removesuffix(each.suffix))
            if path.parent.name.endswith(FRAMES) and stem.name.isdigit():
                stem = path.parent.with_suffix("")
            record = Outputs(stem).read_record()
            return format_name in (*record.formats, *record.digests)
    return False


def all_outputs(folder: Path) -> Iterator[Outputs]:
    """Of every input that has a record in the folder or below it, in order."""
    for parent, folders, _ in os.walk(folder):
        if LEDGER in folders:
            names = sorted(each.name for each in os.scandir(Path(parent, LEDGER)))
            stems = (name.removesuffix(".json") for name in names if name.endswith(".json"))
            yield from (Outputs(Path(parent, stem)) for stem in stems)
        folders[:] = sorted(name for name in folders if not name.startswith("."))


def clear_scratch(folder: Path) -> None:
    """Remove what a killed run left half written."""
    try:
        for parent, _, names in os.walk(folder):
            for name in filter(files.is_scratch, names):
                Path(parent, name).unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"{folder}: cannot be tidied: {files.reason(error)}") from error
