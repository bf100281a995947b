"""A recipe: the network, its loss, and how it is fed and trained."""

import tomllib
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from midrib.base.errors import ModelError
from midrib.base.files import Document, PathLike, explain, read_text

RECIPES = Path(__file__).parent
SCHEDULES = RECIPES / "schedules"
GRID = 16  # every network takes sides that are multiples of this
LEAST_TILE, MOST_TILE = 128, 2048  # attention takes memory by the fourth power of the side

Share = Annotated[float, Field(ge=0, le=1)]


class _NetworkSpec(Document):
    # A class of the user's own, as "file.py:Class" or "module:Class", in place of midrib's.
    code: str | None = Field(default=None, pattern=r".+:\w+$")


class OwnSpec(_NetworkSpec):
    """A network of the user's own, which reads its `options` itself."""

    kind: Literal["own"]
    code: str = Field(pattern=r".+:\w+$")
    options: dict[str, Any] = {}


class RidgeSpec(_NetworkSpec):
    """A backbone and a decoder that draw a soft ridge along the skeleton."""

    kind: Literal["ridge"] = "ridge"
    backbone: Literal["dinov2-small", "dinov2-base", "dinov2-large", "mobilenet-v3"] = (
        "dinov2-small"
    )
    width: PositiveFloat = 1  # scales every layer; any but 1 starts from random weights
    channels: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (192, 96, 48, 32)
    ridge_sigma: tuple[PositiveFloat, PositiveFloat] = (0.8, 0.6)  # in tolerances: first, last
    instances: bool = False  # whether it also says how far objects reach, and which is which


class LinesSpec(_NetworkSpec):
    """A small convolutional network that draws thin structures at full size."""

    kind: Literal["lines"]
    backbone: Literal["resnet18"] = "resnet18"
    width: PositiveFloat = 1
    channels: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (96, 48, 32, 32)


class ScaleSpec(_NetworkSpec):
    """The papers' networks: VGG16 with side outputs that sort skeleton pixels by scale."""

    kind: Literal["scale-classes"]
    backbone: Literal["vgg16"] = "vgg16"
    width: PositiveFloat = 1
    levels: int = Field(ge=0, le=4)  # of hierarchical integration; 0 is FSDS
    branch_channels: PositiveInt = 11
    bins: tuple[float, float, float, float, float] = (1, 10, 26, 60, 150)  # diameters
    loss: Literal["balanced", "variable-coefficient"] = "balanced"
    regression: bool = False
    last_fusion: Literal["levels", "sides"] = "levels"  # of each level's fusion, or all outputs

    @model_validator(mode="after")
    def _bins_rise(self) -> Self:
        if any(low >= high for low, high in pairwise((0, *self.bins))):
            raise ValueError("bins must be positive and rise")
        return self


NetworkSpec = RidgeSpec | LinesSpec | ScaleSpec | OwnSpec


class Sizing(Document):
    """The size at which a network sees a picture."""

    # area: whole, at a bounded area. fixed: at one scale, in tiles. lines: at a scale that it
    # picks, in tiles. Unless it is stated, the other keys tell.
    mode: Literal["area", "fixed", "lines"]
    scale: float = Field(default=1, gt=0, le=4)
    min_pixels: PositiveInt | None = None  # bounds on the scaled picture's area
    max_pixels: PositiveInt | None = None
    # A larger picture runs in overlapping squares of this side.
    tile: int | None = Field(default=None, ge=LEAST_TILE, le=MOST_TILE)
    sure: Share = 0  # a picture whose ridge is less certain than this is also seen mirrored
    line_width: PositiveFloat | None = None  # at which the model sees lines best

    @model_validator(mode="before")
    @classmethod
    def _with_mode(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "mode" in given:
            return given
        whole = "area" if given.get("min_pixels") else "fixed"
        return given | {"mode": "lines" if given.get("line_width") else whole}

    def factor(self, height: int, width: int) -> float:
        area = max(height * width * self.scale**2, self.min_pixels or 0)
        return float((min(area, self.max_pixels or area) / (height * width)) ** 0.5)


class Augment(Document):
    # Train on squares with sides in this range, not on whole pictures. A transformer does well
    # only at the sizes that it has seen.
    crop: tuple[PositiveInt, PositiveInt] | None = None
    own_size: bool = False  # each picture is alone in its batch, whole, on a canvas of its size
    first_area: Share = 1  # pictures start at this share of their area, and grow
    sizes: list[PositiveFloat] = Field(default=[1], min_length=1)  # one of these scales the picture
    zoom: tuple[PositiveFloat, PositiveFloat] = (1, 1)  # within an unchanged frame
    rotation: NonNegativeFloat = 0  # degrees, one standard deviation
    upright: Share = 0  # how often a picture just fills the frame, without zoom or rotation
    quarter_turns: bool = False
    flip: bool = True
    colour: Share = 0
    blur: Share = 0  # how often a picture is blurred
    compress: Share = 0  # how often it is saved as a coarse JPEG
    close_up: Share = 0  # how often it is cropped to one object
    empty: Share = 0  # how often it is cropped to a part without any
    paste: Share = 0  # how often small objects from other pictures are pasted into it
    staged: Share = 0  # how often objects are laid out on an empty ground, as for measuring
    touching: Share = 0  # how often a pasted or staged object touches another
    # The rest are for the lines network.
    invert: Share = 0  # how often light and dark change places
    drawn: tuple[Share, Share] = (0, 0)  # how often the lines are drawn, at the start and the end
    grounds: list[str] = []  # datasets, by their folders' names, on whose pictures they are drawn


class Schedule(Document):
    steps: PositiveInt
    batch: PositiveInt = 4
    accumulate: PositiveInt = 1  # batches in one step
    optimiser: Literal["adamw", "muon", "sgd"] = "adamw"
    rate: PositiveFloat = 1e-3
    momentum: Share = 0.9
    weight_decay: NonNegativeFloat = 0.01
    backbone_rate: NonNegativeFloat = 1  # multiplies the rate of the backbone's last layer
    layer_decay: Share = 1  # multiplies it again for each layer before
    rates: dict[str, NonNegativeFloat] = {}  # further multipliers by part; 0 freezes it
    bias_factor: NonNegativeFloat = 1  # multiplies the rate of every bias
    bias_rates: dict[str, NonNegativeFloat] = {}  # by part, in place of both multipliers
    warmup: Share = 0.03
    drops: list[Share] | None = None  # where the rate falls to a tenth; None is a cosine
    clip: NonNegativeFloat = 1  # the largest norm of the gradient; 0 for no limit
    imitation: Share = 0.7  # the share of the loss that a teacher gets, if the run has one
    # How often a dataset is drawn at the start and at the end, by its folder's name. Others get 1.
    shares: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]] = {}
    rough_widths: list[str] = []  # datasets whose masks do not show the lines' true widths
    keep: Literal["best", "last"] = "best"  # which weights become the model
    compile: bool = False  # run transformer blocks under torch.compile, which pays on a GPU
    validation: float = Field(default=0.1, gt=0, lt=1)  # held out, where there is no "val" split
    most_validation_images: PositiveInt = 60  # for each dataset


class Decoding(Document):
    """How maps become a skeleton. Sizes are in pixels of the size at which it is traced."""

    scale: float = Field(
        default=1, ge=0.25, le=1
    )  # that size over the working size; less is faster
    threshold: float = Field(default=0.5, gt=0, lt=1)  # training ends by tuning this
    link: float = Field(default=0.35, gt=0, le=1)  # of the threshold: how weak a link may be
    gap: int = Field(default=4, ge=1, le=32)  # half the widest break in a crest that is closed
    least_branch: NonNegativeFloat = 12
    least_piece: NonNegativeFloat = 20
    least_radii: NonNegativeFloat = 0  # a spur or a hole of fewer lies within its line's width
    dots: bool = True  # whether a lone spot counts, as the centre of a round object
    mend: NonNegativeFloat = 0  # radii: how far an end goes on to meet a line ahead of it
    margin: NonNegativeFloat = 0  # a piece that keeps so near the picture's edge is its frame
    overshoot: Share = 0  # of its mean radius: how far a ridge runs on past its last disc
    # For a network with instances: how far apart the identities of two pieces must be for them to
    # be two individuals; and the extent that counts as inside.
    unlike: PositiveFloat = 2.4
    inside: float = Field(default=0.5, gt=0, lt=1)


class Recipe(Document):
    description: str = ""
    terms: str = ""  # what the training data and the backbone allow
    network: Annotated[NetworkSpec, Field(discriminator="kind")]
    sizing: Sizing = Sizing(mode="fixed")
    augment: Augment = Augment()
    schedule: Schedule
    decoding: Decoding = Decoding()
    weight_bits: Literal[3, 4, 5, 6, 7, 8, 16] = 16  # of the exported weights

    @model_validator(mode="after")
    def _one_canvas(self) -> Self:
        if self.augment.own_size and self.schedule.batch > 1:
            raise ValueError("augment.own_size needs a batch of 1; use schedule.accumulate")
        return self

    def with_steps(self, steps: int) -> Self:
        schedule = self.schedule.model_copy(update={"steps": steps})
        return self.model_copy(update={"schedule": schedule})


def names(folder: Path = RECIPES) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def load_recipe(source: PathLike, schedule: str | None = None, *, on_cpu: bool = False) -> Recipe:
    """A bundled recipe or a TOML file, perhaps with another of the bundled schedules.

    With `on_cpu`, the keys of its table `cpu` replace those of its schedule.
    """
    path = _locate(str(source), Path())
    settings = _read(path, ())
    for_cpu = settings.pop("cpu", {})
    if schedule:
        settings |= read_schedule(schedule)
    elif on_cpu and isinstance(for_cpu, dict) and isinstance(settings.get("schedule"), dict):
        settings["schedule"] |= for_cpu
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        raise ModelError(f"{path}: {explain(error)}") from error


def read_schedule(name: str) -> dict[str, Any]:
    if name not in names(SCHEDULES):
        raise ModelError(f"there is no schedule '{name}', only {', '.join(names(SCHEDULES))}")
    return _read(SCHEDULES / f"{name}.toml", ())


def _locate(name: str, folder: Path) -> Path:
    if name in names():
        return RECIPES / f"{name}.toml"
    if not (folder / name).is_file():
        raise ModelError(f"{name}: is neither a file nor one of the recipes {', '.join(names())}")
    return folder / name


def _read(path: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in extended_by:
        raise ModelError(f"{path}: extends itself")
    try:
        settings = tomllib.loads(read_text(path, ModelError))
    except tomllib.TOMLDecodeError as error:
        raise ModelError(f"{path}: is not TOML: {error}") from error
    with suppress(KeyError, TypeError, AttributeError):  # a file is named from the recipe's folder
        place, _, name = settings["network"]["code"].rpartition(":")
        if place.endswith(".py"):
            settings["network"]["code"] = f"{(path.parent / place).resolve()}:{name}"
    if "extends" not in settings:
        return settings
    parent = _locate(str(settings.pop("extends")), path.parent)
    merged = _read(parent, (*extended_by, path.resolve()))
    with suppress(KeyError, TypeError, AttributeError):  # what this one states holds on any device
        merged["cpu"] = {k: v for k, v in merged["cpu"].items() if k not in settings["schedule"]}
    for key, value in settings.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged
