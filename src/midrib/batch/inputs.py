"""Finding the files to work on, and where the results of each go."""

import glob
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from midrib.base import files
from midrib.base.errors import FileError, UsageError
from midrib.base.owned import LEDGER, fingerprint
from midrib.batch import folder_tables
from midrib.batch.ledger import Outputs, Record, is_output
from midrib.reading.folders import list_files, name_some


@dataclass(frozen=True, slots=True)
class Job:
    path: Path
    name: str  # its place in the input tree
    outputs: Outputs


@dataclass
class Inputs:
    paths: list[Path] = field(default_factory=list)
    roots: list[Path] = field(default_factory=list)  # the folder that each was named by
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_inputs(given: Sequence[Path], endings: Collection[str], results_too: bool) -> Inputs:
    """In a folder, midrib's own results count only with `results_too`."""
    inputs = Inputs()
    for named in (match for each in given for match in _expanded(each)):
        path = Path(os.path.abspath(named))  # noqa: PTH100, since resolve() would rename a link
        if path.is_dir():
            found, others = list_files(path, endings)
            found = [each for each in found if results_too or not is_output(each)]
            if not found:
                kind = (
                    "skeleton JSON" if results_too else "pictures, other than midrib's own results"
                )
                inputs.problems.append(f"{named}: holds no {kind}")
            if others := [each for each in others if not _is_ours(each)]:
                inputs.notes.append(f"{named}: passed over {name_some(others, path)}")
            inputs.paths += found
            inputs.roots.append(path)
        elif path.is_file():
            inputs.paths.append(path)
            inputs.roots.append(path.parent)
        else:
            inputs.problems.append(f"{named}: no such file or folder")
    inputs.paths = list(dict.fromkeys(inputs.paths))
    return inputs


def place_jobs(inputs: Inputs, output: Path, overwrite: bool) -> Iterator[tuple[Job, Record]]:
    """An input goes where it went before; a new one, to its place below the common folder."""
    known = _Roots(output)
    roots = _common_roots(inputs.roots)
    relative = [_below(path, roots) for path in inputs.paths]
    taken: set[str] = set()
    for path, name, stem in zip(
        inputs.paths, relative, files.distinct_stems(relative), strict=True
    ):
        origin, source = origin_of(path), files.printable(path.name)
        earlier = [
            each for root in known.above(path, roots) for each in _places(path.relative_to(root))
        ]
        choices = [
            (n, o := Outputs(output / s), o.read_record()) for n, s in [(name, stem), *earlier]
        ]
        if all(record.origin != origin for *_, record in choices):
            choices += [
                (n, o := Outputs(output / s), o.read_record())
                for n, s in _places(name)
                if s != stem
            ]
        own = next((each for each in choices if each[2].origin == origin), None)
        if own is None:
            own = choices[0]
            # An earlier run may have given this stem to a.png, where this is a.jpg.
            if own[2].source not in ("", source) or str(own[1].stem).casefold() in taken:
                own = name, (outputs := Outputs(output / name)), outputs.read_record()
            if not overwrite and own[2].files and own[2].content != fingerprint(path):
                raise UsageError(
                    f"{path}: {output} holds the results of another {name}. Use another -o, or "
                    "--overwrite to replace them. To keep both in one folder, name both of their "
                    "folders in one command, with a new -o"
                )
        if str(own[1].stem).casefold() in taken:
            raise UsageError(
                f"{path}: its results would replace those of another input; use another -o"
            )
        taken.add(str(own[1].stem).casefold())
        yield Job(path, files.printable(own[0].as_posix()), own[1]), own[2]
    known.add(roots)


def origin_of(path: Path) -> str:
    return fingerprint(os.fsencode(path))


class _Roots:
    """Fingerprints of the folders that earlier runs mirrored."""

    def __init__(self, output: Path) -> None:
        self._file, self._known = output / LEDGER / "roots", set[str]()
        self._above: dict[Path, list[Path]] = {}
        with suppress(FileError):
            self._known = set(files.read_text(self._file, FileError).split())

    def above(self, path: Path, besides: Collection[Path]) -> list[Path]:
        if path.parent not in self._above:
            folders = (each for each in path.parents if each not in besides)
            self._above[path.parent] = [each for each in folders if origin_of(each) in self._known]
        return self._above[path.parent]

    def add(self, roots: Collection[Path]) -> None:
        if not self._known.issuperset(new := set(map(origin_of, roots))):
            files.write(self._file, "\n".join(sorted(self._known | new)))


def _places(name: Path) -> list[tuple[Path, Path]]:
    return [(name, name.with_suffix("")), (name, name)]


def _common_roots(folders: list[Path]) -> list[Path]:
    """One for each drive."""
    drives = dict.fromkeys(each.drive for each in folders)
    return [
        type(folders[0])(os.path.commonpath([f for f in folders if f.drive == d])) for d in drives
    ]


def _below(path: Path, roots: list[Path]) -> Path:
    """With inputs on several drives, each drive gets a folder."""
    if len(roots) == 1:
        return path.relative_to(roots[0])
    root = next(each for each in roots if each.drive == path.drive)
    return "".join(filter(str.isalnum, path.drive)) / path.relative_to(root)


def _expanded(named: Path) -> list[Path]:
    """The shells of Windows leave `*.jpg` to the program."""
    matches = [] if os.path.lexists(named) else sorted(glob.glob(str(named)))  # noqa: PTH207
    return list(map(Path, matches)) or [named]


def _is_ours(path: Path) -> bool:
    table = path.name in folder_tables.NAMES and (path.parent / LEDGER).is_dir()
    return table or files.is_scratch(path.name) or is_output(path)
