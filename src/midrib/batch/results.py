"""Writing the files of one input, without ever replacing what a person made or changed."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from midrib.base import files
from midrib.base.errors import FileError
from midrib.base.owned import LEDGER, fingerprint, require_own
from midrib.batch.ledger import Entry, Outputs, Record, read_entries

_CLOCK_SLACK = 3  # seconds; some file systems keep times only so well


class Results:
    def __init__(self, outputs: Outputs, record: Record, overwrite: bool) -> None:
        self.outputs, self.overwrite, self.folder = outputs, overwrite, outputs.stem.parent
        self.written: dict[str, str] = {}
        self.known: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for noted in record.files, *(entry.files for entry in read_entries(outputs.journal_file)):
            for name, mark in noted.items():
                self.known[name] += (mark,)
        self._of_release_2 = [outputs.name_of(each) for each in record.digests]
        for name in self._of_release_2:
            self._adopt(name)

    def require(self, names: Iterable[str]) -> None:
        for name in () if self.overwrite else names:
            require_own(self.folder / name, self.known.get(name, ()))

    def note(self, entry: Entry) -> None:
        """Before the files that it names are written."""
        path = self.outputs.journal_file
        try:
            with path.open("ab") as journal:
                journal.write(b"\n" + entry.model_dump_json(exclude_defaults=True).encode())
        except OSError as error:
            raise FileError(f"{path}: cannot be written: {files.reason(error)}") from error
        self.written |= entry.files

    def write(self, contents: dict[str, bytes], entry: Entry) -> None:
        self.require(contents)
        marks = {name: fingerprint(content) for name, content in contents.items()}
        self.note(entry.model_copy(update={"files": marks}))
        for name, content in contents.items():
            files.write(self.folder / name, content)

    def set_aside_release_2(self) -> None:
        """It did not note which picture a result came from, so its files are kept."""
        for name in self._of_release_2:
            if (self.folder / name).is_file():
                files.write(self.folder / LEDGER / "0.2" / name, (self.folder / name).read_bytes())

    def remove_stale(self) -> None:
        """The files of an earlier run that this one has not made again."""
        for name in self.known.keys() - self.written.keys():
            (path := self.folder / name).unlink(missing_ok=True)
            if path.parent != self.folder:
                with suppress(OSError):
                    path.parent.rmdir()

    def _adopt(self, name: str) -> None:
        """Release 0.2 wrote a record just after its files, so a later file has been changed."""
        with suppress(OSError):
            written = os.path.getmtime(self.outputs.record_file) + _CLOCK_SLACK  # noqa: PTH204
            path = self.folder / name
            self.known[name] += (fingerprint(path) if path.stat().st_mtime <= written else "",)
