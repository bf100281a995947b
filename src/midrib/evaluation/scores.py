"""From the counts of each image to the figures of a dataset."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from midrib.base.arrays import Array
from midrib.datasets import Label
from midrib.evaluation import matching
from midrib.evaluation.individuals import Individuals
from midrib.evaluation.matching import THRESHOLDS, Protocol
from midrib.geometry.spine import Spine
from midrib.inference.maps import Maps


def precision_recall_f(counts: Array) -> tuple[Array, Array, Array]:
    """From counts whose last axis is: matched true, true, matched predicted, predicted."""
    recall = counts[..., 0] / np.maximum(counts[..., 1], 1)
    precision = counts[..., 2] / np.maximum(counts[..., 3], 1)
    return precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)


@dataclass(frozen=True)
class Traced:
    """How a model's finished skeleton of one image compares with the label."""

    counts: Array  # (4,)
    radius_errors: Array
    pieces: int
    true_pieces: int


@dataclass(frozen=True)
class ImageScore:
    name: str
    area: int
    counts: Array  # (thresholds, 4)
    traced: Traced | None = None
    looks_inverted: bool = False
    blank: bool = False
    individuals: Individuals | None = None

    @property
    def best(self) -> int:
        """The index of this image's own best threshold."""
        return int(precision_recall_f(self.counts)[2].argmax())


def score_map(
    strength: Array, label: Label, protocol: Protocol, thresholds: Array = THRESHOLDS
) -> Array:
    points, values = matching.candidates(strength, label, protocol.nms)
    present = matching.thinned(points, values[:, None] >= thresholds)
    return matching.count_matches(points, present, label, protocol)


def count_pixels(points: Array, label: Label, protocol: Protocol) -> Array:
    present = matching.scored(points, label)[:, None]
    return np.asarray(matching.count_matches(points, present, label, protocol)[0])


def score_answer(
    name: str, maps: Maps, points: Array, radii: Array, label: Label, protocol: Protocol
) -> ImageScore:
    """A model's soft map, and the skeleton decoded from it."""
    spines = (Spine.of(each, np.zeros(len(each))) for each in (points, label.points))
    pieces, true_pieces = (len(set(each.trace.node_pieces)) for each in spines)
    errors = matching.radius_errors(points, radii, label, protocol.tolerance)
    traced = Traced(count_pixels(points, label, protocol), errors, pieces, true_pieces)
    counts = score_map(maps.strength_at(label.shape), label, protocol)
    return ImageScore(name, math.prod(label.shape), counts, traced)


@dataclass(frozen=True)
class Score:
    """The figures of one method on one split. `f` is at the best threshold for all images."""

    name: str
    per_image: list[ImageScore]
    tolerance: str = "1%"
    matching: str = "one-to-one"

    @property
    def images(self) -> int:
        """How many were scored."""
        return len(self.per_image)

    @cached_property
    def counts(self) -> Array:
        """A row for each threshold: matched true, true, matched predicted and predicted pixels."""
        return np.asarray(np.sum([image.counts for image in self.per_image], axis=0))

    @cached_property
    def curve(self) -> Array:
        """A row for each threshold: the threshold, precision, recall and F."""
        return np.stack([THRESHOLDS, *precision_recall_f(self.counts)], axis=1)

    @cached_property
    def best(self) -> int:
        """The index of the best threshold."""
        return int(self.curve[:, 3].argmax())

    @property
    def threshold(self) -> float:
        """The one with the best F for all images."""
        return float(self.curve[self.best, 0])

    @property
    def precision(self) -> float:
        """At that threshold, from 0 to 1."""
        return float(self.curve[self.best, 1])

    @property
    def recall(self) -> float:
        """At that threshold, from 0 to 1."""
        return float(self.curve[self.best, 2])

    @property
    def f(self) -> float:
        """At that threshold, from 0 to 1 (ODS)."""
        return float(self.curve[self.best, 3])

    @property
    def ois(self) -> float:
        """F of the pooled counts, with each image at its own best threshold."""
        counts = np.sum([image.counts[image.best] for image in self.per_image], axis=0)
        return float(precision_recall_f(counts)[2])

    @property
    def ap(self) -> float:
        """The area under the curve, taking at each recall the best precision at or beyond it."""
        order = np.argsort(self.curve[:, 2], kind="stable")
        precision, recall = self.curve[order, 1], self.curve[order, 2]
        return float(np.maximum.accumulate(precision[::-1])[::-1] @ np.diff(recall, prepend=0))

    @property
    def skeleton_f(self) -> float | None:
        """F of `Skeleton.pixels` as users get it. Models only."""
        if not self._traced:
            return None
        return float(precision_recall_f(np.sum([t.counts for t in self._traced], axis=0))[2])

    @property
    def radius_error(self) -> float | None:
        """The median of |predicted / true - 1|. Models only, on labels that have radii."""
        errors = np.concatenate([[], *(traced.radius_errors for traced in self._traced)])
        return float(np.median(errors)) if len(errors) else None

    @property
    def pieces_ratio(self) -> float | None:
        """Separate pieces of skeleton for each piece that the labels have. Models only."""
        true = sum(traced.true_pieces for traced in self._traced)
        return sum(traced.pieces for traced in self._traced) / true if true else None

    @property
    def individuals_f(self) -> float | None:
        """Twice the pairs of a found and a true individual, over all of both. Models only."""
        scored = [image.individuals for image in self.per_image if image.individuals]
        total = sum(each.found + each.true for each in scored)
        return 2 * sum(len(each.length_errors) for each in scored) / total if total else None

    @property
    def length_error(self) -> float | None:
        """The median of |found / true - 1| over those pairs, from tip to tip."""
        errors = np.concatenate(
            [[], *(i.individuals.length_errors for i in self.per_image if i.individuals)]
        )
        return float(np.median(errors)) if len(errors) else None

    def rows(self) -> list[dict[str, Any]]:
        """For each image, its figures at the common threshold and at its own best."""
        rows = []
        for image in self.per_image:
            precision, recall, f = precision_recall_f(image.counts)
            rows.append(
                {
                    "image": image.name,
                    "f": float(f[self.best]),
                    "precision": float(precision[self.best]),
                    "recall": float(recall[self.best]),
                    "best_f": float(f[image.best]),
                    "best_threshold": float(THRESHOLDS[image.best]),
                }
            )
        return rows

    def confusion(self) -> dict[str, Any]:
        """Pixels of all images at the best threshold, and the share that is right."""
        found, true, right, predicted = self.counts[self.best].tolist()
        area = sum(image.area for image in self.per_image)
        wrong, missed = predicted - right, true - found
        return {
            "true_positives": right,
            "false_positives": wrong,
            "false_negatives": missed,
            "true_negatives": area - right - wrong - missed,
            "accuracy": 1 - (wrong + missed) / area,
        }

    def summary(self) -> dict[str, Any]:
        """The figures by name, as `midrib evaluate --json` prints them."""
        keys = "name images f precision recall threshold ois ap"
        keys += (
            " skeleton_f radius_error pieces_ratio tolerance matching individuals_f length_error"
        )
        return {key: getattr(self, key) for key in keys.split()}

    def __repr__(self) -> str:
        return f"Score({self.name!r}, images={self.images}, f={self.f:.4f})"

    @property
    def _traced(self) -> list[Traced]:
        return [image.traced for image in self.per_image if image.traced]
