"""Terms that the ridge losses share. Each gives one value for each picture."""

from torch import Tensor
from torch.nn import functional as F


def mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum((1, 2)) / (weights.sum((1, 2)) + 1)


def entropy(logits: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    return mean(F.binary_cross_entropy_with_logits(logits, target, reduction="none"), weights)


def soft_dice(strength: Tensor, truth: Tensor, slack: float) -> Tensor:
    """The slack makes a faint map cheap on a picture that has no object."""
    return ((strength - truth) ** 2).sum((1, 2)) / ((strength**2 + truth**2).sum((1, 2)) + slack)
