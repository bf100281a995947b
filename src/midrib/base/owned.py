"""Telling the files that midrib wrote, and nobody has changed, from everything else."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from midrib.base import files
from midrib.base.errors import FileError
from midrib.base.files import Document

LEDGER = ".midrib"  # the hidden folder of such notes, beside the files
_DIGITS = 20


def fingerprint(content: bytes | Path) -> str:
    whole = (
        files.digest(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
    )
    return whole[:_DIGITS]


def require_own(path: Path, known: Collection[str]) -> None:
    """That it is absent, or has one of the fingerprints."""
    if os.path.lexists(path) and not (known and path.is_file() and fingerprint(path) in known):
        cause = (
            "has been changed since midrib wrote it"
            if known
            else "exists, and midrib did not write it"
        )
        raise FileError(f"{path}: {cause}; move it away, or let --overwrite replace it")


class _Notes(Document):
    files: dict[str, list[str]] = {}


class OwnFiles:
    """A group of files in one folder, such as its tables."""

    def __init__(self, folder: Path, group: str) -> None:
        self.folder, self._file = folder, folder / LEDGER / f"{group}.files"
        self.known: dict[str, list[str]] = {}
        with suppress(FileError):  # with no notes, no file is ours
            self.known = files.read_document(self._file, _Notes, FileError).files

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            require_own(self.folder / name, self.known.get(name, ()))

    def adopt(self, name: str) -> None:
        self.known[name] = [fingerprint(self.folder / name)]

    def write(self, name: str, content: Iterable[bytes]) -> None:
        with files.replacing(self.folder / name) as scratch:
            with scratch.open("wb") as file:
                file.writelines(content)
            # Both are noted first, since a crash may leave either.
            self.known[name] = [fingerprint(scratch), *self.known.get(name, [])[:1]]
            files.write(self._file, _Notes(files=self.known).model_dump_json())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock of a process that is killed."""
    from filelock import FileLock, Timeout

    files.make_folder(folder / LEDGER)
    lock = FileLock(folder / LEDGER / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise FileError(
            f"{folder}: another midrib is writing there; wait for it, or use another -o"
        ) from error
    try:
        yield
    finally:
        lock.release()
