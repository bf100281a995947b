"""The model in a run's folder, which is usable from the first checkpoint on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from midrib.base import files
from midrib.base.errors import ModelError
from midrib.base.owned import fingerprint
from midrib.inference import card as cards
from midrib.inference import weights
from midrib.inference.card import Card, TrainingData
from midrib.inference.weights import Tensors
from midrib.nn import export
from midrib.nn.build import build_network
from midrib.nn.network import Network
from midrib.recipes import Recipe
from midrib.training.data import Part
from midrib.training.run import Plan


def recipe_of(model: files.PathLike) -> Recipe:
    """That of a finished model, with the sizing and the decoding that it runs with."""
    card = cards.read_card(cards.locate(model))
    try:
        return Recipe.model_validate(
            card.recipe | {"sizing": card.sizing, "decoding": card.decoding}
        )
    except ValidationError as error:
        raise ModelError(
            f"{model}: its recipe cannot be trained: {files.explain(error)}"
        ) from error


def graph_for(plan: Plan, folder: Path) -> bytes:
    """It names the weights and does not hold them, so it can be made before they are trained."""
    spec = plan.recipe.network
    network, ready = build_network(spec), [folder / cards.GRAPH]
    if plan.base and not spec.code and recipe_of(plan.base).network == spec:
        ready.append(cards.locate(plan.base) / cards.GRAPH)
    for path in filter(Path.exists, ready):
        if export.weight_names(graph := path.read_bytes()) == network.state_dict().keys():
            return graph
    return export.serialise(export.trace_graph(network), export.weights_of(network))


def list_seen(plan: Plan, parts: Sequence[Part]) -> str:
    """The pictures that the run trains or tunes on, and those of the models that it learns from."""
    seen: dict[str, str] = {}
    for model in filter(None, (plan.base, plan.teacher)):
        seen |= cards.read_seen(cards.locate(model))
    for part in parts:
        for pair in *part.train, *part.validation:
            seen[fingerprint(pair.image_path)] = files.printable(f"{part.dataset.name}/{pair.name}")
    return "".join(f"{mark} {name}\n" for mark, name in seen.items())


@dataclass(frozen=True)
class ModelWriter:
    folder: Path
    plan: Plan
    graph: bytes

    def __call__(self, network: Network, parts: Sequence[Part], steps: int) -> tuple[Card, Tensors]:
        """The weights, and a card with the recipe's threshold and no scores. Returns both."""
        plan, recipe = self.plan, self.plan.recipe
        stored = weights.pack(export.weights_of(network), recipe.weight_bits)
        described = recipe.model_dump(mode="json")
        if recipe.network.code:  # a shared model tells of no folders
            described["network"]["code"] = Path(recipe.network.code).name
        card = Card(
            sizing=recipe.sizing,
            decoding=recipe.decoding,
            recipe=described,
            base=plan.base and Path(plan.base).name,
            teacher=plan.teacher and Path(plan.teacher).name,
            training_data=[
                TrainingData(
                    name=p.dataset.name, images=len(p.train), validation_images=len(p.validation)
                )
                for p in parts
            ],
            steps=steps,
            seed=plan.seed,
            scores=[],
        )
        files.write(self.folder / cards.WEIGHTS, weights.encode(stored, recipe.weight_bits))
        files.write(self.folder / cards.GRAPH, self.graph)
        cards.write_card(self.folder, card)
        return card, stored
