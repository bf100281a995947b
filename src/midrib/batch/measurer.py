"""The frames of one input, measured and written in turn."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from midrib.base import files
from midrib.base.owned import fingerprint
from midrib.base.parallel import ahead
from midrib.batch.inputs import Job
from midrib.batch.ledger import Entry, read_entries
from midrib.batch.results import Results
from midrib.formats import FORMATS, OVERLAYS, tables
from midrib.formats.film import Film
from midrib.pipeline import Pipeline
from midrib.pipeline.tracking import Tracker
from midrib.reading import Frame
from midrib.reading.planes import CutOffError
from midrib.skeleton import Skeleton
from midrib.skeleton.document import SkeletonDocument
from midrib.skeleton.measuring import Tracks
from midrib.skeleton.tables import COLUMNS, totals


class Outcome(NamedTuple):
    status: str  # done or skipped
    warnings: Sequence[str] = ()
    calibration: str = ""  # if it came from the file


@dataclass
class Measurer:
    pipeline: Pipeline
    job: Job
    results: Results
    formats: list[str]
    key: str

    def __call__(self, first: Frame | None, others: Iterator[Frame | None]) -> Outcome:
        rows_file, warnings = self.job.outputs.rows_file, []
        empty = count = 0
        with files.replacing(rows_file) as scratch, scratch.open("w", encoding="utf-8") as rows:
            entries = self._still(first)
            if film := first is not None and first.index is not None:
                entries = self._film(filter(None, chain([first], others)))
            try:
                for entry in entries:
                    print(
                        entry.model_dump_json(include={"picture", "objects", "strands"}), file=rows
                    )
                    count, empty = count + 1, empty + (entry.picture["status"] == "empty")
            except CutOffError as error:
                warnings.append(str(error))
                note = str(error).replace(f"{self.job.path}: ", "")
                picture = {"file": self.job.name, "status": "failed", "note": note}
                print(Entry(picture=picture).model_dump_json(), file=rows)
        if empty:
            where = f"in {empty} of {count} frames, " if film else ""
            warnings.append(f"{self.job.path}: {where}{self.pipeline.method.if_empty}")
        stated = first and self.pipeline.pixel_size is None and first.calibration.units != "px"
        return Outcome("done", warnings, str(first.calibration) if first and stated else "")

    def _still(self, frame: Frame | None) -> Iterator[Entry]:
        path, outputs = self.job.path, self.job.outputs
        self.results.require(map(outputs.name_of, self.formats))
        skeleton = self.pipeline(frame) if frame else self.pipeline.reload(path)
        skeleton = skeleton.named(self.job.name if frame else skeleton.source or self.job.name)
        contents = {
            outputs.name_of(each): FORMATS[each].encode(skeleton, frame) for each in self.formats
        }
        self.results.write(contents, Entry())
        yield self._rows(skeleton)

    def _film(self, frames: Iterator[Frame]) -> Iterator[Entry]:
        outputs, results, tracker = self.job.outputs, self.results, Tracker()
        whole = {
            each: outputs.name_of(each, film=True)
            for each in self.formats
            if each in (*OVERLAYS, "csv")
        }
        results.require(whole.values())
        cut_off = None
        with ExitStack() as stack:
            films = {
                each: stack.enter_context(closing(Film())) for each in whole if each in OVERLAYS
            }
            table = stack.enter_context(tempfile.TemporaryFile())
            table.write(tables.encode_header(COLUMNS["branches"]))
            try:
                for frame, skeleton, fresh in ahead(self._skeleton, self._with_saved(frames)):
                    skeleton = tracker(skeleton) if frame.moving else skeleton
                    saved = skeleton.to_json()
                    contents = {
                        name: saved if each == "json" else FORMATS[each].encode(skeleton, frame)
                        for each in self.formats
                        if each not in whole
                        for name in [outputs.name_of(each, frame.index, film=True)]
                    }
                    results.write(
                        contents, Entry(key=self.key, skeleton=saved.decode()) if fresh else Entry()
                    )
                    for each, film in films.items():
                        film.add(skeleton.overlay(frame, colour=OVERLAYS[each]), frame.time)
                    if "csv" in whole:
                        table.write(tables.encode_columns(skeleton.table("branches")).encode())
                    yield self._rows(skeleton)
            except CutOffError as error:
                cut_off = error
            for each, name in whole.items():
                with files.replacing(results.folder / name) as scratch:
                    if each == "csv":
                        table.seek(0)
                        with scratch.open("wb") as file:
                            shutil.copyfileobj(table, file)
                    else:
                        films[each].save(scratch)
                    results.note(Entry(files={name: fingerprint(scratch)}))
        if cut_off:
            raise cut_off

    def _with_saved(self, frames: Iterator[Frame]) -> Iterator[tuple[Frame, str]]:
        """Each with what an interrupted run found in it, if that serves."""
        entries = read_entries(self.job.outputs.journal_file)
        saved = (each.skeleton for each in entries if each.key == self.key)
        serving = "strength" not in self.formats and not self.results.overwrite
        for frame in frames:
            text = next(saved, "") if serving else ""
            serving = bool(text)  # beyond its end, the journal is this run's own
            yield frame, text

    def _skeleton(self, given: tuple[Frame, str]) -> tuple[Frame, Skeleton, bool]:
        frame, saved = given
        if saved:
            skeleton = Skeleton._of_document(SkeletonDocument.model_validate_json(saved))
            if skeleton.provenance.frame == frame.index:
                return frame, replace(skeleton, tracks=Tracks()), False
        return frame, self.pipeline(frame).named(self.job.name), True

    def _rows(self, skeleton: Skeleton) -> Entry:
        return Entry(
            picture=totals(skeleton, self.pipeline.width_classes),
            objects=tables.encode_columns(skeleton.table("objects")),
            strands=tables.encode_columns(skeleton.table("strands")),
        )
