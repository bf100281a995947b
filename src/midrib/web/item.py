"""One file on the page: how it is read, what was found in each frame, and the corrections."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from midrib.base.defaults import MIN_SIZE
from midrib.base.errors import DoubtError, MidribError
from midrib.inference.maps import Maps
from midrib.pipeline import Detect, Pipeline, Skeletonize
from midrib.reading import Frame, Planes, read
from midrib.reading.masks import looks_like_a_mask
from midrib.reading.opening import each_frame
from midrib.reading.planes import CutOffError
from midrib.skeleton import Skeleton

MASK = "mask"  # in place of a model's name
AS_PHOTOGRAPH = {"It is a photograph": {"mask": False}}


@dataclass(frozen=True)
class Settings:
    """What all pictures share."""

    model: str = "default"
    threshold: float | None = None
    prune: float = 0


@dataclass(eq=False)
class Found:
    """The outcome of one pipeline. It fills while the work goes on."""

    pipeline: Pipeline
    histories: list[list[Skeleton]] = field(default_factory=list)  # each frame's, and every edit
    dpi: tuple[float, float] | None = None
    problem: MidribError | None = None
    done: bool = False


@dataclass(eq=False)
class Item:
    path: Path
    answers: dict[str, Any] = field(default_factory=dict)  # to the doubts that reading it raised
    pixel_size: str | None = None
    place: int = 0  # the frame on show
    found: Found | None = None
    basis: tuple[Settings, dict[str, Any]] | None = None  # of what was found

    @property
    def corrected(self) -> bool:
        return bool(self.found and any(len(each) > 1 for each in self.found.histories))

    @property
    def history(self) -> list[Skeleton]:
        """Of the frame on show; empty until that is measured."""
        histories = self.found.histories if self.found else []
        return histories[min(self.place, len(histories) - 1)] if histories else []

    def is_current(self, settings: Settings) -> bool:
        return self.basis == (self.own(settings), self.answers)

    def own(self, settings: Settings) -> Settings:
        """The shared settings, unless the user has said that this picture is of the other kind."""
        mask = self.answers.get("mask", settings.model == MASK)
        if mask != (settings.model == MASK):
            return Settings(MASK if mask else "default", None, settings.prune)
        return settings

    def in_units(self, skeleton: Skeleton) -> Skeleton:
        """Histories keep the file's own calibration, so that a change of units loses nothing."""
        assert self.found
        chosen = skeleton.calibration.chosen(self.pixel_size, self.found.dpi, self.path.name)
        return replace(skeleton, calibration=chosen)

    def frame(self) -> Frame:
        assert self.found
        index, planes = self.history[0].provenance.frame, self.found.pipeline.planes
        return read(self.path, planes if index is None else replace(planes, frames=index))

    def begin(self, settings: Settings) -> Found:
        settings, answers = self.own(settings), dict(self.answers)
        method: Detect | Skeletonize
        if settings.model == MASK:
            method = Skeletonize(answers.get("invert"), MIN_SIZE, answers.get("background"))
        else:
            method = Detect.checked(settings.model, settings.threshold)
        planes = Planes(*map(answers.get, ("channel", "frames", "project")))
        self.found = Found(Pipeline(method, planes, answers.get("oblong"), prune=settings.prune))
        self.basis = settings, answers
        return self.found

    def measure(self, found: Found) -> None:
        """Until it is done, or no longer wanted."""
        pipeline = found.pipeline
        try:
            with closing(each_frame(self.path, pipeline.planes)) as frames:
                for frame in frames:
                    if self.found is not found:
                        return
                    if not found.histories:
                        self._question(frame, pipeline)
                    found.dpi = frame.dpi
                    skeleton = self._skeleton(frame, pipeline)
                    found.histories.append(
                        [replace(skeleton, calibration=frame.calibration, _soft_map=None)]
                    )
        except MidribError as error:
            found.problem = error
        except MemoryError:
            found.problem = MidribError("there is not enough memory for this picture")
        finally:
            found.done = True

    def _question(self, frame: Frame, pipeline: Pipeline) -> None:
        unasked = isinstance(pipeline.method, Detect) and "mask" not in self.answers
        if unasked and looks_like_a_mask(frame):
            raise DoubtError(
                f"{frame.name}: looks like a mask, and was not measured",
                "This looks like a mask, which needs no model. Is it one?",
                {"Measure it as a mask": {"mask": True}} | AS_PHOTOGRAPH,
            )

    def _skeleton(self, frame: Frame, pipeline: Pipeline) -> Skeleton:
        method = pipeline.method
        if isinstance(method, Detect) and frame.index is None:
            slow = replace(method, threshold=None)
            return pipeline.refine(
                method.decode(_maps(self.path, slow, pipeline.planes, pipeline.pixel_size))
            )
        return pipeline(frame)

    def state(self) -> str:
        """In a few words."""
        found = self.found
        if not found:
            return "waiting"
        if isinstance(found.problem, DoubtError):
            return "needs an answer"
        if found.problem and not isinstance(found.problem, CutOffError):
            return "failed"
        frames = f"{len(found.histories)} frames" * (len(found.histories) > 1)
        if not found.done:
            return f"measuring {frames}"
        count = len(self.history[-1]._graph.regions) if self.history else 0
        return (frames or f"{count} object{'s' * (count != 1)}") + ", corrected" * self.corrected


@lru_cache(maxsize=2)
def _maps(path: Path, method: Detect, planes: Planes, pixel_size: str | None) -> Maps:
    """So that another threshold does not run the network again."""
    return method.maps(read(path, planes).calibrated(pixel_size))
