"""Scoring a network on the held-out pictures of a run."""

from collections.abc import Iterator, Sequence

import numpy as np

from midrib.datasets import Label
from midrib.evaluation.matching import Protocol
from midrib.evaluation.scores import precision_recall_f, score_map
from midrib.inference.maps import Maps, predict
from midrib.inference.tiling import Forward
from midrib.recipes import Sizing
from midrib.training.data import Part

_THRESHOLDS = np.arange(1, 10) / 10  # enough to rank checkpoints, in a tenth of the time


def weighted(parts: Sequence[Part]) -> list[tuple[Part, float]]:
    """The datasets that the run ends on, by their share then. Those decide what is best."""
    shares = np.array([part.shares[1] for part in parts])
    shares = shares / shares.sum() if shares.any() else np.full(len(parts), 1 / len(parts))
    return [(part, share) for part, share in zip(parts, shares.tolist(), strict=True) if share]


def answers(forward: Forward, sizing: Sizing, part: Part) -> Iterator[tuple[Maps, Label, Protocol]]:
    for pair in part.validation:
        image, label = pair.read()
        protocol = Protocol(part.dataset.tolerance.pixels(label.shape))
        yield predict(forward, image, sizing), label, protocol


def validation_f(forward: Forward, sizing: Sizing, parts: Sequence[Part]) -> float:
    total = 0.0
    for part, share in weighted(parts):
        counts = [
            score_map(maps.strength_at(label.shape), label, protocol, _THRESHOLDS)
            for maps, label, protocol in answers(forward, sizing, part)
        ]
        total += share * float(precision_recall_f(np.sum(counts, axis=0))[2].max())
    return total
