"""Turning a tree of pictures into a tree of results."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from midrib import __version__, files
from midrib.batch import ledger
from midrib.batch.inputs import Job, find_jobs
from midrib.batch.ledger import Record
from midrib.batch.methods import Detect, Skeletonize
from midrib.console import say
from midrib.errors import FileError, MidribError, UsageError
from midrib.formats import FORMATS, tables
from midrib.formats.tables import OBJECT_COLUMNS, Row
from midrib.images import KeptFile
from midrib.parallel import Pool
from midrib.skeleton import PixelSize
from midrib.skeleton.skeleton import check_pruning

OBJECTS = "objects.csv"


@dataclass(frozen=True)
class Settings:
    """All that changes a result."""

    method: Detect | Skeletonize
    prune: float = 0
    significance: float = 0
    pixel_size: PixelSize = field(default_factory=PixelSize)

    def __post_init__(self) -> None:
        check_pruning(self.prune, self.significance)


def run_batch(
    inputs: Sequence[Path],
    output: Path,
    settings: Settings,
    formats: Sequence[str],
    pool: Pool,
    overwrite: bool = False,
    report: Callable[[str], None] = say,
) -> Counter[str]:
    """Returns how many inputs were `done`, `skipped` as finished before, and `failed`."""
    if unknown := set(formats) - FORMATS.keys():
        raise UsageError(f"there is no format '{min(unknown)}', only {', '.join(FORMATS)}")
    jobs, problems = find_jobs(inputs, output)
    tally = Counter(failed=len(problems))
    for problem in problems:
        report(f"error: {problem}")
    if not jobs:
        return tally
    _protect_inputs(jobs, formats)
    if "csv" in formats and not overwrite:
        _require_own_table(output / OBJECTS)
    files.make_folder(output / ledger.FOLDER)

    def object_rows() -> Iterator[list[Row]]:
        work = partial(_process, settings=settings, formats=formats, overwrite=overwrite)
        shared = [jobs[0].path, (output / ledger.FOLDER).absolute()]
        for result in pool.map(work, jobs, "tracing", shared):
            if isinstance(result, MidribError):
                tally["failed"] += 1
                report(f"error: {result}")
            else:
                tally[result[0]] += 1
                yield result[1]

    if "csv" in formats:
        with files.replacing(output / OBJECTS) as scratch, scratch.open("wb") as table:
            table.write(tables.encode_table([], OBJECT_COLUMNS))
            table.writelines(tables.encode_rows(rows, OBJECT_COLUMNS) for rows in object_rows())
    else:
        for _ in object_rows():
            pass
    return tally


def _process(
    job: Job, settings: Settings, formats: Sequence[str], overwrite: bool
) -> tuple[str, list[Row]]:
    identity = __version__, settings, job.name, files.digest(job.path)
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()
    record = job.outputs.read_record()
    missing = []
    for name in dict.fromkeys(formats):
        path = job.outputs.path(name)
        exists = os.path.lexists(path)
        if exists and name not in record.digests and not overwrite:
            raise _foreign(path)
        if overwrite or not exists or record.digests.get(name) != digest:
            missing.append(name)
    if not missing:
        return "skipped", record.objects

    picture = KeptFile(job.path) if "overlay" in missing else job.path
    skeleton = settings.method(picture).prune(settings.prune, significance=settings.significance)
    skeleton = replace(skeleton, source=job.name, pixel_size=settings.pixel_size)
    rows = tables.object_rows(skeleton) if "csv" in missing else record.objects

    def note(state: str) -> None:
        digests = record.digests | dict.fromkeys(missing, state)
        source = files.printable(job.path.name)
        job.outputs.write_record(Record(source=source, digests=digests, objects=rows))

    note("")  # claimed first, so that after a crash no result passes for finished, or for an input
    for name in missing:
        files.write(job.outputs.path(name), FORMATS[name].encode(skeleton, picture))
    note(digest)
    return "done", rows


def _protect_inputs(jobs: list[Job], formats: Sequence[str]) -> None:
    inputs = {str(job.path.resolve()) for job in jobs}
    for job in jobs:
        for path in map(job.outputs.path, formats):
            if os.path.lexists(path) and str(path.resolve()) in inputs:
                raise UsageError(
                    f"{path}: is an input, and a result would replace it; use another -o"
                )


def _require_own_table(path: Path) -> None:
    header = tables.encode_table([], OBJECT_COLUMNS[:5]).rstrip()
    if path.is_file():
        with path.open("rb") as table:
            if table.read(len(header)) != header:
                raise _foreign(path)


def _foreign(path: Path) -> FileError:
    return FileError(f"{path}: exists, and midrib did not write it; --overwrite replaces it")
