"""Overlays, one after another, as an MP4 film."""

import shutil
import tempfile
from pathlib import Path

import cv2

from midrib import drawing
from midrib.base.arrays import Array, resize
from midrib.reading.films import quieten_ffmpeg

_LONGEST_SIDE = 4096
_USUAL_RATE, _RATES = 7, (1, 120)  # frames a second: for a time lapse, and those of a true film


class Film:
    """It starts at the second picture, which tells the rate."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(
            prefix="midrib-"
        )  # OpenCV cannot open every name
        self._file = Path(self._folder.name, "film.mp4")
        self._first: tuple[Array, float | None] | None = None
        self._writer: cv2.VideoWriter | None = None

    def add(self, picture: Array, seconds: float | None) -> None:
        if self._first is None:
            self._first = drawing.shrunk(picture, _LONGEST_SIDE), seconds
            return
        if self._writer is None:
            interval = (seconds or 0) - (self._first[1] or 0)
            self._start(
                1 / interval if interval and _RATES[0] <= 1 / interval <= _RATES[1] else _USUAL_RATE
            )
        self._write(picture)

    def save(self, path: Path) -> None:
        if self._writer is None:
            self._start(_USUAL_RATE)
        assert self._writer
        self._writer.release()
        if not cv2.VideoCapture(str(self._file)).isOpened():  # the writer tells of no failure
            raise OSError(f"{tempfile.gettempdir()} may be full")
        shutil.move(self._file, path)

    def close(self) -> None:
        if self._writer:
            self._writer.release()
        self._folder.cleanup()

    def _start(self, rate: float) -> None:
        assert self._first
        quieten_ffmpeg()
        sides = [
            side + side % 2 for side in self._first[0].shape[1::-1]
        ]  # the codec wants even ones
        self._writer = cv2.VideoWriter(
            str(self._file), cv2.VideoWriter.fourcc(*"mp4v"), rate, sides
        )
        self._write(self._first[0])

    def _write(self, picture: Array) -> None:
        assert self._first
        assert self._writer
        height, width = self._first[0].shape[:2]
        picture = cv2.cvtColor(resize(picture, (height, width)), cv2.COLOR_RGB2BGR)
        self._writer.write(
            cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        )
