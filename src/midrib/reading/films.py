"""MP4, MOV, AVI and Matroska films, through OpenCV's FFmpeg."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2

from midrib.base.errors import ImageError
from midrib.reading.frame import Frame, Samples, require_size
from midrib.reading.pictures import HEIF_BRANDS
from midrib.reading.planes import MAX_PLANES, CutOffError, Planes, require_count

_MISCOUNTED = 2  # frames by which the header of a whole film may be out


def is_film(start: bytes) -> bool:
    """By its first bytes: FFmpeg itself would also follow a playlist to other files and hosts."""
    if start[4:8] == b"ftyp":
        return start[8:12] not in (*HEIF_BRANDS, b"avif", b"avis")
    quicktime = start[4:8] in (b"moov", b"mdat", b"wide")
    return quicktime or start[8:12] == b"AVI " or start[:4] == b"\x1aE\xdf\xa3"


def film_frames(path: Path, planes: Planes) -> Iterator[Frame]:
    name = str(path)
    quieten_ffmpeg()
    with path.open("rb") as file:  # OpenCV cannot open every name
        film = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            if not film.isOpened():
                raise ImageError(
                    f"{name}: is a film that is cut off, damaged or of an unknown codec"
                )
            sides = cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH
            require_size(tuple(int(film.get(side)) for side in sides), name)
            require_count(count := int(film.get(cv2.CAP_PROP_FRAME_COUNT)), name)
            planes.chosen_frames(count if count > 0 else MAX_PLANES, name)
            chosen, given = planes.chosen_frames(MAX_PLANES, name), 0
            for index in range(chosen[-1] + 1):
                if not film.grab():
                    if index < count - _MISCOUNTED or not given:
                        raise CutOffError(name, index)
                    return
                if index in chosen:
                    values = planes.of_colour(
                        cv2.cvtColor(film.retrieve()[1], cv2.COLOR_BGR2RGB), name
                    )
                    seconds, given = film.get(cv2.CAP_PROP_POS_MSEC) / 1000, given + 1
                    shape, held = (values.shape[0], values.shape[1]), partial(Samples, values)
                    yield Frame(name, shape, held, index=index, time=seconds, moving=True)
        finally:
            film.release()


def quieten_ffmpeg() -> None:
    """It would print its own complaints, beside ours."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
