"""Turning a tree of pictures into a tree of results."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from midrib.base import files
from midrib.base.console import say
from midrib.base.errors import FileError, MidribError, UsageError
from midrib.base.owned import LEDGER, locked
from midrib.base.parallel import Pool
from midrib.batch import folder_tables
from midrib.batch.folder_tables import FolderTables
from midrib.batch.inputs import Job, find_inputs, origin_of, place_jobs
from midrib.batch.ledger import clear_scratch, is_output
from midrib.batch.work import Work
from midrib.formats import FORMATS
from midrib.pipeline import Pipeline, Reload
from midrib.reading.folders import FILMS, PICTURES

Report = Callable[[str], None]


def run_batch(
    given: Sequence[Path],
    output: Path,
    pipeline: Pipeline,
    formats: Sequence[str],
    pool: Pool,
    overwrite: bool = False,
    report: Report = say,
) -> Counter[str]:
    """Returns how many inputs were `done`, `skipped` as finished before, and `failed`."""
    if unknown := set(formats) - FORMATS.keys():
        raise UsageError(f"there is no format '{min(unknown)}', only {', '.join(FORMATS)}")
    reloading, output = isinstance(pipeline.method, Reload), output.absolute()
    inputs = find_inputs(given, {".json"} if reloading else PICTURES | FILMS, reloading)
    tally = Counter(failed=len(inputs.problems))
    for line in *(f"note: {n}" for n in inputs.notes), *(f"error: {p}" for p in inputs.problems):
        report(line)
    if not inputs.paths:
        return tally
    if reloading:
        _require_apart(inputs.paths, output)
    work = Work(pipeline, tuple(dict.fromkeys(formats)), overwrite)
    with locked(output):
        jobs = [
            job
            for job, record in place_jobs(inputs, output, overwrite)
            if not work.is_finished(job, record)
        ]
        tally["skipped"] = len(inputs.paths) - len(jobs)
        _protect_inputs(inputs.paths, jobs, formats)
        tables, unsettled = FolderTables(output), output / LEDGER / "unsettled"
        tabled = "csv" in formats or tables.exist()
        if unsettled.exists():  # the run before was killed
            clear_scratch(output)
        elif not jobs and ("csv" not in formats or len(tables.exist()) == len(folder_tables.NAMES)):
            return tally
        if tabled and not overwrite:
            tables.require_unchanged()
        files.write(unsettled, "")
        try:
            _run(work, jobs, output, pool, tally, report)
        finally:  # after Ctrl-C too, the tables tell of the files beside them
            if tabled:
                if not overwrite:  # again, for a run may take hours
                    tables.require_unchanged()
                tables.write()
        unsettled.unlink()
    return tally


def _run(
    work: Work, jobs: list[Job], output: Path, pool: Pool, tally: Counter[str], report: Report
) -> None:
    calibrations: dict[str, list[str]] = {}
    shared = [*(job.path for job in jobs[:1]), output / LEDGER]
    with closing(pool.map(work, jobs, "tracing", shared)) as results:
        for result, job in zip(results, jobs, strict=True):
            if isinstance(result, MidribError):
                tally["failed"] += 1
                report(f"error: {result}")
                _note_failure(job, result, output)
                continue
            tally[result.status] += 1
            for warning in result.warnings:
                report(f"warning: {warning}")
            if result.calibration:
                calibrations.setdefault(result.calibration, []).append(job.name)
    for calibration, (first, *others) in calibrations.items():
        names = first + f" and {len(others)} more" * bool(others)
        report(f"note: {names}: a pixel is {calibration}, as the file says")


def _note_failure(job: Job, error: MidribError, output: Path) -> None:
    """Whatever was measured before stays, and the tables say that it is outdated."""
    problem = str(error).replace(f"{job.path}: ", "").replace(f"{output}{os.sep}", "")
    record = job.outputs.read_record()
    update = {
        "source": files.printable(job.path.name),
        "name": job.name,
        "problem": files.printable(problem),
    }
    if not record.files:
        update["origin"] = origin_of(job.path)
    with suppress(FileError):  # a full disk has been reported already
        written = job.outputs.record_file.stat() if record.digests else None
        job.outputs.write_record(record.model_copy(update=update))
        if written:  # its time is what tells whether the files of release 0.2 have been changed
            os.utime(job.outputs.record_file, ns=(written.st_atime_ns, written.st_mtime_ns))


def _protect_inputs(paths: list[Path], jobs: list[Job], formats: Sequence[str]) -> None:
    targets = (
        job.outputs.stem.parent / job.outputs.name_of(each, 0, film)
        for job in jobs
        for each in formats
        for film in (False, True)
    )
    existing = {path.resolve(): path for path in targets if os.path.lexists(path)}
    for path in paths if existing else ():
        if target := existing.get(path.resolve()):
            raise UsageError(
                f"{target}: is an input, and a result would replace it; use another -o"
            )


def _require_apart(paths: list[Path], output: Path) -> None:
    """Else a picture would have two rows: its own, and that of its skeleton."""
    for path in paths:
        if path.is_relative_to(output) and is_output(path):
            raise UsageError(f"{path}: is a result in {output} itself; measure it into another -o")
