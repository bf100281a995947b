"""What midrib has written into an output folder, noted in hidden files beside the results."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from midrib import files
from midrib.errors import FileError
from midrib.files import Document
from midrib.formats import FORMATS

FOLDER = ".midrib"


class Record(Document):
    source: str = ""  # the input's name
    # For each format written, a digest of the input, model and settings; empty while it is written.
    digests: dict[str, str] = {}
    objects: list[dict[str, Any]] = []


@dataclass(frozen=True)
class Outputs:
    """The files of one input, which share a stem."""

    stem: Path

    def path(self, format_name: str) -> Path:
        return self.stem.with_name(self.stem.name + FORMATS[format_name].suffix)

    def read_record(self) -> Record:
        """An absent or damaged record only means that the work is done again."""
        with suppress(FileError):
            return files.read_document(self._record_file, Record, FileError)
        return Record()

    def write_record(self, record: Record) -> None:
        files.write(self._record_file, record.model_dump_json())

    @property
    def _record_file(self) -> Path:
        return self.stem.parent / FOLDER / f"{self.stem.name}.json"


def is_output(path: Path) -> bool:
    for name, each in FORMATS.items():
        stem = path.name.removesuffix(each.suffix)
        if stem not in ("", path.name):
            return name in Outputs(path.parent / stem).read_record().digests
    return False
