"""Deciding what one input needs, and noting what it got."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from midrib import __version__
from midrib.base import files
from midrib.base.owned import fingerprint
from midrib.batch.inputs import Job, origin_of
from midrib.batch.ledger import FRAMES, Record
from midrib.batch.measurer import Measurer, Outcome
from midrib.batch.results import Results
from midrib.formats import FORMATS
from midrib.pipeline import Pipeline, Reload
from midrib.reading import Frame
from midrib.reading.opening import each_frame
from midrib.skeleton.tables import width_columns


@dataclass(frozen=True)
class Work:
    """Call it with a job, in any process."""

    pipeline: Pipeline
    formats: tuple[str, ...]
    overwrite: bool

    @cached_property
    def settings(self) -> str:
        return fingerprint(repr((__version__, self.pipeline)).encode())

    def is_finished(self, job: Job, record: Record) -> bool:
        """Without reading the input."""
        return (
            (record.stamp, record.settings, record.problem)
            == (stamp_of(job.path), self.settings, "")
            and record.origin == origin_of(job.path)
            and not (self.overwrite or self._missing(job, record))
        )

    def __call__(self, job: Job) -> Outcome:
        outputs, stamp = job.outputs, stamp_of(job.path)
        record, content = outputs.read_record(), fingerprint(job.path)
        identity = {
            "source": files.printable(job.path.name),
            "name": job.name,
            "origin": origin_of(job.path),
        }
        current = (record.content, record.settings) == (content, self.settings)
        current &= not (self.overwrite or outputs.journal_file.exists())
        if current and not self._missing(job, record):
            outputs.write_record(
                record.model_copy(update=identity | {"stamp": stamp, "problem": ""})
            )
            return Outcome("skipped")

        results = Results(outputs, record, self.overwrite)
        # A format of an earlier run is made again, so that it does not pass for current.
        earlier = (*record.formats, *record.digests)
        kept = [each for each in earlier if self._files_of(each, results.known, job, existing=True)]
        formats = list(dict.fromkeys([*self.formats, *kept]))
        if current:
            results.written = dict(record.files)
        else:
            results.require(list(results.known))
        with closing(self._frames(job)) as frames:
            first = next(frames)
            due = self._missing(job, record) if current else formats
            results.set_aside_release_2()
            # Until the end, no result passes for finished, or for an input.
            claim = identity | {"formats": formats, "problem": "its run was interrupted"}
            outputs.write_record(record.model_copy(update=claim))
            measure = Measurer(self.pipeline, job, results, due, content + self.settings)
            outcome = measure(first, frames)
        results.remove_stale()
        columns = width_columns(self.pipeline.width_classes)
        own = {"stamp": stamp, "content": content, "settings": self.settings, "columns": columns}
        outputs.write_record(Record(**identity, **own, formats=formats, files=results.written))  # type: ignore[arg-type]
        outputs.journal_file.unlink()
        return outcome

    def _frames(self, job: Job) -> Generator[Frame | None, None, None]:
        if isinstance(self.pipeline.method, Reload):
            yield None
        else:
            yield from each_frame(job.path, self.pipeline.planes)

    def _missing(self, job: Job, record: Record) -> list[str]:
        """Of the formats that are asked for."""
        missing = []
        for each in self.formats:
            noted = self._files_of(each, record.files, job)
            if not noted or noted != self._files_of(each, noted, job, existing=True):
                missing.append(each)
        return missing if job.outputs.rows_file.exists() else missing or list(self.formats)

    @staticmethod
    def _files_of(
        format_name: str, names: Iterable[str], job: Job, existing: bool = False
    ) -> list[str]:
        whole = {job.outputs.name_of(format_name, 0, film) for film in (False, True)}
        suffix, folder = FORMATS[format_name].suffix, job.outputs.stem.parent
        found = (n for n in names if n in whole or (f"{FRAMES}/" in n and n.endswith(suffix)))
        return [name for name in found if not existing or os.path.lexists(folder / name)]


def stamp_of(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return (-1,)
