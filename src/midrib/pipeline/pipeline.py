"""Every step and option between a file and its skeleton."""

from dataclasses import dataclass, field
from pathlib import Path

from midrib.base import files
from midrib.pipeline.methods import Detect, Held, Reload, Skeletonize
from midrib.reading import Frame, Planes
from midrib.reading.calibration import check_pixel_size
from midrib.skeleton import Skeleton
from midrib.skeleton.region import parse_box
from midrib.skeleton.skeleton import check_pruning, require_size


@dataclass(frozen=True)
class Pipeline:
    """Its `repr` holds all that changes a result."""

    method: Detect | Skeletonize | Held | Reload
    planes: Planes = field(default_factory=Planes)
    pixel_size: str | None = None
    region: str | None = field(default=None, repr=False)
    bridge: float = 0
    prune: float = 0
    significance: float = 0
    width_classes: tuple[float, ...] = ()
    region_digest: str = field(default="", init=False)

    def __post_init__(self) -> None:
        check_pixel_size(self.pixel_size)
        check_pruning(self.prune, self.significance)
        require_size("--bridge", self.bridge)
        if self.region is not None:
            box = parse_box(self.region)
            object.__setattr__(self, "region_digest", str(box or files.digest(Path(self.region))))
            if not box:  # a worker may have another working folder
                object.__setattr__(self, "region", str(Path(self.region).absolute()))

    def __call__(self, frame: Frame) -> Skeleton:
        assert not isinstance(self.method, Reload)
        return self.refine(self.method(frame.calibrated(self.pixel_size)))

    def reload(self, path: Path) -> Skeleton:
        skeleton = Skeleton.load(path)
        return self.refine(
            skeleton.with_pixel_size(self.pixel_size) if self.pixel_size else skeleton
        )

    def refine(self, skeleton: Skeleton) -> Skeleton:
        """The steps that need no picture."""
        if self.region is not None:
            skeleton = skeleton.within(self.region)
        return skeleton.bridge(self.bridge).prune(self.prune, significance=self.significance)
