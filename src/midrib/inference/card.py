"""A model folder: `model.json`, the network's graph and its weights."""

from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from midrib.base import files
from midrib.base.errors import ModelError
from midrib.base.files import Document, PathLike
from midrib.recipes import Decoding, Sizing

BUNDLED = Path(__file__).parent.parent / "models"
CARD, WEIGHTS = "model.json", "weights.npz"
SEEN = "trained-on.txt"  # on each line, a picture's fingerprint and its name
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
    individuals_f: float | None = None


class Card(Document):
    """What inference needs of a model, and where the model came from."""

    format_version: Literal[2] = 2
    # The graph normalises its input itself. `sizing` says how a picture is resized first.
    input: Literal["uint8 RGB, (1, height, width, 3), sides in multiples of 16"] = (
        "uint8 RGB, (1, height, width, 3), sides in multiples of 16"
    )
    sizing: Sizing
    decoding: Decoding
    recipe: dict[str, Any]  # as it was trained; only training reads it
    integer_matrices: list[str] = []  # those that the integer graph, if any, multiplies in 8 bits
    base: str | None  # the model that it was fine-tuned from
    teacher: str | None = None  # the model that it was distilled from
    training_data: list[TrainingData]
    steps: int
    seed: int
    scores: list[Result]

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        """It had the sizing and the decoding only within the recipe."""
        if not isinstance(stored, dict) or stored.get("format_version") != 1:
            return stored
        recipe = stored["recipe"] if isinstance(stored.get("recipe"), dict) else {}
        lifted = {key: recipe[key] for key in ("sizing", "decoding") if key in recipe}
        return stored | lifted | {"format_version": 2}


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


def read_seen(folder: Path) -> dict[str, str]:
    """The names of the pictures that a model was trained or tuned on, by their fingerprints."""
    lines = files.read_text(folder / SEEN, ModelError) if (folder / SEEN).exists() else ""
    return dict(line.partition(" ")[::2] for line in lines.splitlines())


def write_card(folder: Path, card: Card) -> None:
    files.write(folder / CARD, card.model_dump_json(indent=1))
