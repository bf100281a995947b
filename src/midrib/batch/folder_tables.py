"""The three tables of an output folder, made from the rows of every input that it holds."""

from collections.abc import Iterator
from pathlib import Path

from midrib.base import files
from midrib.base.owned import LEDGER, OwnFiles
from midrib.batch.ledger import Entry, Outputs, Record, all_outputs, read_entries
from midrib.formats.tables import encode_header, encode_rows
from midrib.skeleton.tables import COLUMNS, PICTURE_COLUMNS

NAMES = ("pictures.csv", "objects.csv", "strands.csv")
_RELEASE_2 = "measured by midrib 0.2; run it again for every column"


class FolderTables:
    def __init__(self, folder: Path) -> None:
        self.folder, self._own = folder, OwnFiles(folder, "tables")
        if not self._own.known and (folder / LEDGER).is_dir() and self._is_of_release_2():
            self._own.adopt("objects.csv")

    def exist(self) -> list[str]:
        return [name for name in self._own.known if (self.folder / name).exists()]

    def require_unchanged(self) -> None:
        self._own.require(NAMES)

    def write(self) -> None:
        inputs = [(each, _state(record)) for each, record in self._records()]
        extra = dict.fromkeys(column for _, state in inputs for column in state.columns)
        columns = (*PICTURE_COLUMNS, *extra)

        def pictures() -> Iterator[bytes]:
            yield encode_header(columns)
            for outputs, state in inputs:
                rows = (_picture(entry, state) for entry in _entries(outputs, state))
                yield from (encode_rows([map(row.get, columns)]).encode() for row in rows)

        def parts(kind: str) -> Iterator[bytes]:
            yield encode_header((*COLUMNS[kind], "status"))
            for outputs, state in inputs:
                ending = ",outdated\r\n" if state.problem else ",done\r\n"
                for entry in _entries(outputs, state):
                    yield getattr(entry, kind).replace("\r\n", ending).encode()

        self._own.write("pictures.csv", pictures())
        self._own.write("objects.csv", parts("objects"))
        self._own.write("strands.csv", parts("strands"))

    def _records(self) -> Iterator[tuple[Outputs, Record]]:
        """Not those of another output folder that lies within this one."""
        for outputs in all_outputs(self.folder):
            record = outputs.read_record()
            depth = len(outputs.stem.parts) - len(self.folder.parts) - 1
            if record.source and (not record.name or record.name.count("/") == depth):
                place = outputs.stem.parent.relative_to(self.folder) / record.source
                yield (
                    outputs,
                    record
                    if record.name
                    else record.model_copy(update={"name": files.printable(place.as_posix())}),
                )

    def _is_of_release_2(self) -> bool:
        """Whether objects.csv holds nothing but rows that its records have."""
        path = self.folder / "objects.csv"
        if not path.is_file():
            return False
        rows = [row for _, record in self._records() for row in record.objects]
        columns = COLUMNS["objects"][: COLUMNS["objects"].index("frame")]
        header, *lines = path.read_bytes().splitlines(keepends=True) or [b""]
        ours = encode_rows(map(row.get, columns) for row in rows).encode().splitlines(keepends=True)
        return header == encode_header(columns) and set(lines) <= set(ours)


def _state(record: Record) -> Record:
    """Without what the tables do not need, which for a long film is much."""
    problem = record.problem or _RELEASE_2 * bool(record.digests)
    return Record(name=record.name, columns=record.columns, problem=problem, objects=record.objects)


def _entries(outputs: Outputs, state: Record) -> Iterator[Entry]:
    found = False
    for entry in read_entries(outputs.rows_file):
        found = True
        yield entry
    if not found:
        rows = encode_rows(map(row.get, COLUMNS["objects"]) for row in state.objects)
        measured = bool(rows) or state.problem == _RELEASE_2
        yield Entry(
            picture={"file": state.name, "status": "done" if measured else "failed"}, objects=rows
        )


def _picture(entry: Entry, state: Record) -> dict[str, object]:
    if not state.problem:
        return entry.picture
    status = "failed" if entry.picture["status"] == "failed" else "outdated"
    return entry.picture | {"status": status, "note": state.problem}
