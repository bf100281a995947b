"""A model folder: `model.json`, the network's graph and its weights."""

from pathlib import Path
from typing import Literal

from midrib.base import files
from midrib.base.errors import ModelError
from midrib.base.files import Document, PathLike
from midrib.recipes import Recipe

BUNDLED = Path(__file__).parent.parent / "models"
CARD, WEIGHTS = "model.json", "weights.npz"
GRAPH, INTEGER_GRAPH = "network.onnx", "network.int8.onnx"


class TrainingData(Document):
    name: str
    images: int
    validation_images: int


class Result(Document):
    dataset: str
    split: str
    images: int
    tolerance: str
    f: float
    skeleton_f: float | None = None
    radius_error: float | None = None


class Card(Document):
    format_version: Literal[1] = 1
    # The graph normalises its input itself. `recipe.sizing` says how a picture is resized first.
    input: Literal["uint8 RGB, (1, height, width, 3), sides in multiples of 16"] = (
        "uint8 RGB, (1, height, width, 3), sides in multiples of 16"
    )
    recipe: Recipe
    integer_matrices: list[str] = []  # those that the integer graph, if any, multiplies in 8 bits
    base: str | None  # the model that it was fine-tuned from
    teacher: str | None = None  # the model that it was distilled from
    training_data: list[TrainingData]
    steps: int
    seed: int
    scores: list[Result]


def bundled_names() -> list[str]:
    return sorted(card.parent.name for card in BUNDLED.glob(f"*/{CARD}"))


def locate(model: PathLike) -> Path:
    """A bundled name comes first; `./default` names a folder."""
    if isinstance(model, str) and model in bundled_names():
        return BUNDLED / model
    folder = Path(model)
    if (folder / CARD).is_file():
        return folder.absolute()
    if (folder / "run.json").is_file():
        raise ModelError(f"{model}: has no trained weights yet; go on with midrib train --resume")
    raise ModelError(
        f"{model}: is neither a bundled model ({', '.join(bundled_names())}) "
        f"nor a folder with a {CARD}"
    )


def read_card(folder: Path) -> Card:
    return files.read_document(folder / CARD, Card, ModelError)


def write_card(folder: Path, card: Card) -> None:
    files.write(folder / CARD, card.model_dump_json(indent=1))
