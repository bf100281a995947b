"""Which planes of a file to read: a channel, some frames, or their projection."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from midrib.base.arrays import Array
from midrib.base.errors import DoubtError, ImageError, UsageError
from midrib.reading.frame import Frame, Samples, checked

MAX_PLANES = 1_000_000
_PROJECTIONS = ("max", "min", "mean")


class CutOffError(ImageError):
    """Raised after the last whole frame of a stack or film that should have more."""

    def __init__(self, name: str, frames: int) -> None:
        super().__init__(f"{name}: is cut off or damaged after {frames} frames")


@dataclass(frozen=True)
class Planes:
    channel: int | None = None  # from 1
    frames: str | int | slice | None = None  # A:B:STEP, from 0
    project: str | None = None

    def __post_init__(self) -> None:
        if self.channel is not None and not (isinstance(self.channel, int) and self.channel > 0):
            raise UsageError(f"channels count from 1, so there is no channel {self.channel}")
        if self.project not in (None, *_PROJECTIONS):
            raise UsageError(f"--project takes {', '.join(_PROJECTIONS)}; not '{self.project}'")
        self._slice()

    def chosen_frames(self, count: int, name: str) -> range:
        require_count(count, name)
        if not (chosen := range(count)[self._slice()]):
            raise ImageError(
                f"{name}: has the frames 0 to {count - 1}, and none is in {self.frames}"
            )
        return chosen

    def chosen_channel(self, names: list[str], name: str) -> int:
        """Its index, among channels that do not make a colour."""
        labels = [f"{k} ({each})" if each else str(k) for k, each in enumerate(names, 1)]
        listed = ", ".join(labels)
        if self.channel is None and len(names) > 1:
            raise DoubtError(
                f"{name}: has the channels {listed}. Choose one with --channel N (channel=N)",
                "Which channel shows what you want to measure?",
                {f"Channel {label}": {"channel": k} for k, label in enumerate(labels, 1)},
            )
        if (self.channel or 1) > len(names):
            raise ImageError(f"{name}: has no channel {self.channel}, only {listed}")
        return (self.channel or 1) - 1

    def of_colour(self, values: Array, name: str) -> Array:
        """All of a grey or RGB picture, or the chosen channel."""
        if self.channel is None:
            return values
        names = ["red", "green", "blue"] if values.shape[2] == 3 else [""]
        return values[..., self.chosen_channel(names, name), None]

    def projected(self, planes: Iterable[Array]) -> Array:
        """Only two planes are held at a time."""
        remaining, count = iter(planes), 1
        first = next(remaining)
        total = first.astype(np.float32 if self.project == "mean" else first.dtype)
        for plane in remaining:
            {"max": np.fmax, "min": np.fmin}.get(self.project or "", np.add)(
                total, plane, out=total
            )
            count += 1
        return total / count if self.project == "mean" else total

    def flattened(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """The frames as they are, or else their one projection."""
        if not self.project:
            yield from frames
            return
        first = next(frames)
        if first.index is not None:
            try:
                values = self.projected(each.values for each in chain([first], frames))
            except CutOffError as error:  # part of a stack would pass for all of it
                raise ImageError(str(error)) from error
            held = partial(Samples, *checked(Samples(values), first.name))
            first = replace(first, _decode=held, index=None, time=None, moving=False)
        yield first

    def _slice(self) -> slice:
        given = self.frames
        if isinstance(given, slice):
            given = ":".join(str(each or "") for each in (given.start, given.stop, given.step))
        text = re.sub(r"\s", "", ":" if given is None else str(given))
        if re.fullmatch(r"\d{1,9}", text):
            return slice(int(text), int(text) + 1)
        if not re.fullmatch(r"\d{0,9}:\d{0,9}(:([1-9]\d{0,8})?)?", text):
            raise UsageError(f"frames '{given}': give N, A:B or A:B:STEP, from 0; a lone : is all")
        return slice(*(int(part) if part else None for part in text.split(":")))


def require_count(count: int, name: str) -> None:
    if count > MAX_PLANES:
        raise ImageError(f"{name}: has more than the limit of {MAX_PLANES:,} frames or planes")
