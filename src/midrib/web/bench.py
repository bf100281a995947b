"""One visitor's pictures and settings, apart from any widget. They last while the server runs."""

import io
import shutil
import tempfile
import threading
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from midrib.base import files
from midrib.base.errors import DoubtError, MidribError
from midrib.base.owned import LEDGER
from midrib.base.parallel import Pool
from midrib.batch.runner import run_batch
from midrib.pipeline import Held, Pipeline
from midrib.reading import Calibration, Frame, Planes
from midrib.reading.calibration import check_pixel_size, trusts_file
from midrib.skeleton import Skeleton
from midrib.web.item import Item, Settings

MOST_FILES, MOST_BYTES = 500, 10**9
_LONGEST_STEM = 50  # letters, each of up to four bytes; results need room for their endings


@dataclass
class Bench:
    folder: Path
    settings: Settings
    items: list[Item] = field(default_factory=list)
    shown: Item | None = None
    pixel_size: str | None = None  # for the pictures that are still to come
    table: str = "objects"
    formats: list[str] = field(default_factory=lambda: ["csv", "overlay", "json"])
    _working: threading.Lock = field(default_factory=threading.Lock)
    _batches: "count[int]" = field(default_factory=count)

    def place_for(self, name: str) -> Path:
        """A second file of one name gets a number."""
        if len(self.items) >= MOST_FILES:
            raise MidribError(f"the page holds {MOST_FILES} files; download and clear these first")
        given = Path(Path(files.printable(name)).name.lstrip(".") or "picture")
        stem, suffix = given.stem[:_LONGEST_STEM], given.suffix[:10]
        taken = {files.comparable(each.path.name) for each in self.items}
        names = (f"{stem}{f' ({k})' * (k > 1)}{suffix}" for k in count(1))
        free = next(each for each in names if files.comparable(each) not in taken)
        if not self.items:  # what is cached by path must not meet a new file there
            self.folder = self.folder.with_suffix(f".{next(self._batches)}")
        files.make_folder(self.folder)
        return self.folder / free

    def add(self, path: Path, answers: dict[str, Any] | None = None) -> Item:
        self.items.append(item := Item(path, answers or {}))
        self.set_pixel_size(item, self.pixel_size)
        return item

    def clear(self) -> None:
        for item in self.items:
            item.found = None
        self.items, self.shown = [], None
        shutil.rmtree(self.folder, ignore_errors=True)

    def at_stake(self, settings: Settings) -> list[Item]:
        """The pictures whose corrections these settings would discard."""
        return [each for each in self.items if each.corrected and not each.is_current(settings)]

    def answer(self, doubt: DoubtError, options: dict[str, Any]) -> None:
        """For every picture that raised the same doubt."""
        for item in self.items:
            own = item.found and item.found.problem
            if isinstance(own, DoubtError) and (own.question, own.answers) == (
                doubt.question,
                doubt.answers,
            ):
                item.answers = item.answers | options

    def set_pixel_size(self, item: Item, text: str | None) -> None:
        check_pixel_size(text)
        item.pixel_size = text
        if not item.corrected:  # oblong pixels move the middle of a shape, so it is traced anew
            oblong = text and not trusts_file(text) and not Calibration.parse(text).square
            item.answers = {k: v for k, v in item.answers.items() if k != "oblong"}
            item.answers |= {"oblong": text} if oblong else {}

    def update(self) -> None:
        """Start on whatever a change has made stale."""
        for item in self.items:
            if not item.is_current(self.settings):
                item.found = item.basis = None
        if any(not item.found for item in self.items):
            threading.Thread(target=self.work, daemon=True).start()

    def work(self) -> None:
        """The picture on show comes first. Returns when all are done."""
        with self._working:
            while stale := [each for each in self.items if not each.is_current(self.settings)]:
                item = self.shown if self.shown in stale else stale[0]
                item.measure(item.begin(self.settings))

    def archive(self) -> bytes:
        """A zip file of what the command would write, with the corrections."""
        self.work()
        groups: dict[Planes, list[Item]] = defaultdict(list)
        for item in self.items:
            if item.found:
                groups[item.found.pipeline.planes].append(item)
        buffer = io.BytesIO()
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as name:
            for planes, items in groups.items():
                pipeline, paths = Pipeline(Held(_Holder(items)), planes), [i.path for i in items]
                run_batch(
                    paths, Path(name), pipeline, ["csv", *self.formats], Pool(1), report=_unsaid
                )
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for path in sorted(Path(name).rglob("*")):
                    if path.is_file() and LEDGER not in path.parts:
                        archive.write(path, path.relative_to(name))
        return buffer.getvalue()


class _Holder:
    def __init__(self, items: Sequence[Item]) -> None:
        self._items = {str(each.path): each for each in items}

    def __call__(self, frame: Frame) -> Skeleton:
        item = self._items[frame.name]
        if not (found := item.found):
            raise MidribError(f"{frame.name}: its settings changed during the download")
        if (frame.index or 0) >= len(found.histories):
            raise found.problem or MidribError(f"{frame.name}: could not be measured")
        skeleton = item.in_units(found.histories[frame.index or 0][-1])
        # Soft maps are too large to keep, and seldom wanted.
        return replace(skeleton, _soft_map=lambda _: found.pipeline(frame).strength)


def _unsaid(_: str) -> None:
    """The page has shown each problem already, and pictures.csv names it."""
