"""The end of a run: its best weights become a model folder, with a tuned threshold."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from midrib.base import files
from midrib.base.errors import TrainingError
from midrib.evaluation.scores import Score, count_pixels, precision_recall_f, score_answer
from midrib.inference import card as cards
from midrib.inference import weights
from midrib.inference.card import Card, Result
from midrib.inference.decoding import decode
from midrib.inference.runtime import Runtime
from midrib.inference.tiling import Forward
from midrib.inference.weights import Tensors
from midrib.nn import export
from midrib.nn.build import build_network, run_network
from midrib.nn.network import Network
from midrib.recipes import GRID, Decoding, Recipe
from midrib.training import validation
from midrib.training.data import Part
from midrib.training.model import ModelWriter
from midrib.training.run import Run, read_tensors

_THRESHOLDS = (0.15, 0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)
_SCORING_TRIES = 8  # the final scores take about as long as trying so many thresholds
# Without VNNI, a CPU adds pairs of 8-bit products in 16 bits. Weights of 7 bits cannot overflow.
_SAFE_INTEGER_BITS = 7
_INTEGER_LOSS = 0.002  # of validation F, which the faster integer products may cost


def finish(
    run: Run, write_model: ModelWriter, parts: Sequence[Part], steps: int, deadline: float
) -> Card:
    """The search for the threshold works outwards from the recipe's, and ends by the deadline."""
    recipe = write_model.plan.recipe
    network = build_network(recipe.network)
    network.load_state_dict(network.adapted(read_tensors(run.best_file)[0]))
    card, stored = write_model(network, parts, steps)
    forward, integers = _export(network, stored, recipe, parts, run.folder)
    answers = [
        (part, share, list(validation.answers(forward, recipe.sizing, part)))
        for part, share in validation.weighted(parts)
    ]

    def skeleton_f(settings: Decoding) -> float:
        total = 0.0
        for _, share, each in answers:
            counts = [
                count_pixels(decode(maps, settings).discs[0], label, rule)
                for maps, label, rule in each
            ]
            total += share * float(precision_recall_f(np.sum(counts, axis=0))[2])
        return total

    tried: dict[Decoding, float] = {}
    for threshold in sorted(_THRESHOLDS, key=lambda each: abs(each - recipe.decoding.threshold)):
        began = time.monotonic()
        settings = recipe.decoding.model_copy(update={"threshold": threshold})
        tried[settings] = skeleton_f(settings)
        if time.monotonic() + _SCORING_TRIES * (time.monotonic() - began) > deadline:
            break
    decoding = max(tried, key=tried.__getitem__)
    scores = []
    for part, _, each in answers:
        scored = [
            score_answer("", maps, *decode(maps, decoding).discs, label, rule)
            for maps, label, rule in each
        ]
        score = Score("", scored, str(part.dataset.tolerance))
        scores.append(result_of(score, part.dataset.name, "validation"))
    card = card.model_copy(
        update={"decoding": decoding, "integer_matrices": integers, "scores": scores}
    )
    cards.write_card(run.folder, card)
    return card


def result_of(score: Score, dataset: str, split: str) -> Result:
    names = "f", "skeleton_f", "radius_error", "individuals_f"
    rounded = {name: (value := getattr(score, name)) and round(value, 4) for name in names}
    return Result(
        dataset=dataset, split=split, images=score.images, tolerance=score.tolerance, **rounded
    )


def _export(
    network: Network, stored: Tensors, recipe: Recipe, parts: Sequence[Part], folder: Path
) -> tuple[Forward, list[str]]:
    """Check the graph, and try it in integers. Returns what a CPU will run, and those matrices."""
    floats = weights.unpack(stored)
    export.set_weights(network, floats)
    graph = (folder / cards.GRAPH).read_bytes()
    exact = Runtime(graph, floats)
    _require_agreement(exact, network)

    traced = export.without_weights(graph)
    integers = export.matrices(traced, stored) if recipe.weight_bits <= _SAFE_INTEGER_BITS else []
    if integers:
        mixed = weights.unpack(stored, integers)
        graph = export.serialise(traced, mixed, integers)
        quick = Runtime(graph, mixed)
        f_exact, f_quick = (
            validation.validation_f(f, recipe.sizing, parts) for f in (exact, quick)
        )
        if f_quick >= f_exact - _INTEGER_LOSS:
            files.write(folder / cards.INTEGER_GRAPH, graph)
            return quick, integers
    return exact, []


def _require_agreement(exported: Forward, network: Network) -> None:
    for rows, columns in (1, 3), (7, 5):
        picture = np.random.default_rng(0).integers(
            0, 256, (GRID * rows, GRID * columns, 3), np.uint8
        )
        for ours, theirs in zip(exported(picture), run_network(network, picture), strict=True):
            # A pixel on the line between two scale classes may fall either way.
            if np.isclose(ours, theirs, rtol=0.01, atol=0.002).mean() < 0.99:
                raise TrainingError("the exported model does not agree with the trained network")
