"""A recipe's optimiser, and its rate as the run goes on."""

import math
from typing import Any

import torch
from torch import Tensor

from midrib.base.errors import ModelError
from midrib.nn.network import Network
from midrib.recipes import Schedule
from midrib.training.device import has_bfloat16

_QUINTIC = 3.4445, -4.775, 2.0315  # takes singular values near 1 in five rounds
_LEAST_MATRIX = 16  # rows or columns


class Muon(torch.optim.AdamW):
    """AdamW, but a hidden layer steps along its momentum made orthogonal (Jordan et al., 2024).

    torch's own Muon takes no convolutions.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                hidden = weights.ndim > 1 and min(weights.shape[:2]) >= _LEAST_MATRIX
                if hidden and weights.grad is not None:
                    self._step_layer(weights, group["lr"], group["betas"][0], group["weight_decay"])
        super().step()

    def _step_layer(self, weights: Tensor, rate: float, momentum: float, decay: float) -> None:
        gradient, state = weights.grad, self.state[weights]
        assert gradient is not None
        if not state:  # AdamW wants a step in every state that it loads
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
        state["momentum"].lerp_(gradient, 1 - momentum)
        ahead = gradient.lerp_(state["momentum"], momentum).movedim(1, -1)
        matrix = _orthogonal(ahead.flatten(1))
        size = 0.2 * max(matrix.shape) ** 0.5  # that of a usual step of AdamW
        weights.mul_(1 - rate * decay)
        weights.sub_(matrix.view(ahead.shape).movedim(-1, 1), alpha=rate * size)
        weights.grad = None


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-12)
    with torch.autocast(matrix.device.type, torch.bfloat16, has_bfloat16()):
        for _ in range(5):
            gram = matrix @ matrix.T
            polynomial = torch.addmm(gram, gram, gram, beta=_QUINTIC[1], alpha=_QUINTIC[2])
            matrix = torch.addmm(matrix, polynomial, matrix, beta=_QUINTIC[0])
    return matrix.float()


def build_optimiser(network: Network, schedule: Schedule) -> torch.optim.Optimizer:
    """Also freezes the parts whose rate is 0."""
    parts = network.parts()
    if loose := dict(network.named_parameters(recurse=False)):
        parts["own"] = torch.nn.ParameterDict(loose)
    if unknown := (schedule.rates | schedule.bias_rates).keys() - parts.keys():
        raise ModelError(f"schedule.rates.{min(unknown)}: unknown part; choose {', '.join(parts)}")
    multipliers = {
        name: schedule.backbone_rate * schedule.layer_decay**depth
        for depth, name in enumerate(reversed(network.layers()))
    }
    groups: list[dict[str, Any]] = []
    for name, part in parts.items():
        peak = schedule.rate * multipliers.get(name, 1) * schedule.rates.get(name, 1)
        part.requires_grad_(peak > 0)
        bias_peak = peak * schedule.bias_factor
        if name in schedule.bias_rates:
            bias_peak = schedule.rate * schedule.bias_rates[name]
        alike: dict[tuple[bool, float], list[Tensor]] = {(True, peak): [], (False, peak): []}
        for key, each in part.named_parameters() if peak else ():
            bias = key.endswith("bias")
            alike.setdefault((each.ndim > 1 and not bias, bias_peak if bias else peak), []).append(
                each
            )
        groups += [
            {"params": chosen, "peak": rate, "weight_decay": schedule.weight_decay * decays}
            for (decays, rate), chosen in alike.items()
            if chosen
        ]
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=schedule.momentum)
    kind = Muon if schedule.optimiser == "muon" else torch.optim.AdamW
    return kind(groups, betas=(schedule.momentum, 0.99), fused=True)


def rate_factor(schedule: Schedule, progress: float) -> float:
    """The share of the peak rate, with `progress` running from 0 to 1."""
    warmth = min(1, 0.05 + progress / schedule.warmup) if schedule.warmup else 1
    if schedule.drops is None:
        return warmth * (1 + math.cos(math.pi * progress)) / 2
    return float(warmth * 0.1 ** sum(progress >= drop for drop in schedule.drops))
