"""The model in a run's folder, which is usable from the first checkpoint on."""

from collections.abc import Sequence
from pathlib import Path

from midrib.base import files
from midrib.inference import card as cards
from midrib.inference import weights
from midrib.inference.card import Card, TrainingData
from midrib.inference.weights import Tensors
from midrib.nn import export
from midrib.nn.build import build_network
from midrib.nn.network import Network
from midrib.training.data import Part
from midrib.training.run import Plan


def graph_for(plan: Plan) -> bytes:
    """It names the weights and does not hold them, so it can be made before they are trained."""
    spec = plan.recipe.network
    if plan.base and cards.read_card(base := cards.locate(plan.base)).recipe.network == spec:
        return (base / cards.GRAPH).read_bytes()
    network = build_network(spec, pretrained=False)
    return export.serialise(export.trace_graph(network), export.weights_of(network))


def write_model(
    folder: Path, network: Network, plan: Plan, parts: Sequence[Part], steps: int
) -> tuple[Card, Tensors]:
    """Its weights, and a card with the recipe's threshold and no scores. Returns both."""
    stored = weights.pack(export.weights_of(network), plan.recipe.weight_bits)
    card = Card(
        recipe=plan.recipe,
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
    files.write(folder / cards.WEIGHTS, weights.encode(stored, plan.recipe.weight_bits))
    cards.write_card(folder, card)
    return card, stored
