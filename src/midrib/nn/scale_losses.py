"""The papers' scale classes, losses and decoding. Equation numbers are those of Xiao et al.

Scales are diameters, 0 off the skeleton. Losses are summed over the pixels of each picture.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

RATE = 2  # the magnification of normalised scales in equations 8 and 10


def scale_classes(scales: Tensor, bins: Sequence[float]) -> Tensor:
    """Table 2: class k holds bins[k - 1] <= scale < bins[k], and class 0 all else."""
    edges = torch.tensor(bins, dtype=scales.dtype, device=scales.device)
    return torch.bucketize(scales.contiguous(), edges, right=True) % len(bins)


def balanced_weights(shares: Tensor) -> Tensor:
    """From each class's share of the pixels: the skeleton and the background swap shares."""
    background = shares[:, :1]
    return torch.cat([1 - background, background.expand_as(shares[:, 1:])], dim=1)


def variable_weights(shares: Tensor) -> Tensor:
    """Equation 4."""
    return 1 - shares


WEIGHTS = {"balanced": balanced_weights, "variable-coefficient": variable_weights}


def softmax_loss(logits: Tensor, classes: Tensor, known: Tensor, weighting: str) -> Tensor:
    """Equations 1 to 3. A class beyond the output's last counts as background."""
    count = logits.shape[1]
    classes = (classes * (classes < count)).flatten(1)
    known = known.flatten(1)[:, None]
    members = (classes[:, None] == torch.arange(count, device=logits.device)[:, None]) * known
    pixels = members.sum(2)
    weights = WEIGHTS[weighting](pixels / pixels.sum(1, keepdim=True).clamp(min=1))
    return -(weights * (members * logits.flatten(2).log_softmax(1)).sum(2)).sum(1)


def regression_loss(predicted: Tensor, scales: Tensor, counted: Tensor, field: float) -> Tensor:
    """Equations 8 and 9, over the counted pixels whose scale the receptive field can hold."""
    return ((predicted - RATE * scales / field) ** 2 * counted * (scales <= field)).sum((1, 2))


def decode_scales(
    logits: Tensor, regressed: Tensor | None, bins: Sequence[float], fields: Sequence[float]
) -> Tensor:
    """Equations 10 and 11, for the likeliest skeleton class. Without regression, its middle."""
    low, high, field = (
        torch.tensor(values, dtype=logits.dtype, device=logits.device)[:, None, None]
        for values in (bins[:-1], bins[1:], fields)
    )
    scales = ((low + high) / 2).expand_as(logits[:, 1:])
    if regressed is not None:
        exact = regressed * field / RATE
        scales = torch.where((exact >= low) & (exact < high), exact, scales)
    return scales.gather(1, logits[:, 1:].argmax(1, keepdim=True))[:, 0]
