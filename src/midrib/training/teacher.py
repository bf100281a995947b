"""Distillation: a finished model answers each batch, and the network in training imitates it."""

import torch
from torch import Tensor

from midrib.nn.ridge import RidgeNetwork

_FEATURE_WEIGHT = 0.5
_DAMPING = 1e-3  # of the features' mean variance; keeps the fit sound on a small batch


def imitation_loss(teacher: RidgeNetwork, pictures: Tensor, outputs: list[Tensor]) -> Tensor:
    """For each picture: how far the outputs are from the teacher's maps, and from its features."""
    with torch.no_grad():
        answer = teacher(pictures)
    maps = teacher.scores_loss(outputs, teacher.as_targets(answer))
    return maps + _FEATURE_WEIGHT * unexplained(outputs[1], answer[1])


def unexplained(ours: Tensor, theirs: Tensor) -> Tensor:
    """The share of the variance of their features that no linear map of ours accounts for.

    The map is fitted anew to each batch, so there are no weights for it to store or export.
    """
    count = len(ours)
    ours, theirs = (each.permute(0, 2, 3, 1).flatten(0, 2).float() for each in (ours, theirs))
    ours, theirs = ours - ours.mean(0), theirs - theirs.mean(0)
    with torch.no_grad():
        spread = ours.T @ ours
        spread.diagonal().add_(_DAMPING * spread.diagonal().mean() + 1e-6)
        mapping = torch.linalg.solve_ex(spread, ours.T @ theirs)[0]
    residual = (ours @ mapping - theirs).square().reshape(count, -1).mean(1)
    return torch.div(residual, theirs.square().mean().clamp(min=1e-6))
