"""Fitting all of a run into `--minutes`: its validations and its export too."""

import time
from collections.abc import Sequence
from dataclasses import replace

from midrib.inference.tiling import Forward
from midrib.recipes import Sizing
from midrib.training.data import Part
from midrib.training.validation import validation_f, weighted

_VALIDATION_SHARE = 0.025  # of the budget, for each validation
_CLOSING_VALIDATIONS, _CLOSING_SECONDS = 5, 8  # what the last validation and the export take
_MOST_KEPT = 0.5  # of the budget; a run too short for its export still trains


def affordable(
    forward: Forward, sizing: Sizing, parts: Sequence[Part], minutes: float
) -> tuple[int, float]:
    """How many pictures of each dataset validate, and the seconds to keep for the end."""
    began = time.monotonic()
    validation_f(forward, sizing, validating_on(parts, 1))
    for_one = time.monotonic() - began
    most = max(len(part.validation) for part, _ in weighted(parts))
    count = min(max(1, int(60 * minutes * _VALIDATION_SHARE / for_one)), most)
    closing = _CLOSING_VALIDATIONS * count * for_one + _CLOSING_SECONDS
    return count, min(closing, _MOST_KEPT * 60 * minutes)


def validating_on(parts: Sequence[Part], count: int | None) -> list[Part]:
    return [replace(part, validation=part.validation[:count]) for part in parts]
