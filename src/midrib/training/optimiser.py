"""A recipe's optimiser, and its rate as the run goes on."""

import math

import torch

from midrib.errors import ModelError
from midrib.nn.network import Network
from midrib.recipe import Schedule


def build_optimiser(network: Network, schedule: Schedule) -> torch.optim.Optimizer:
    """Also freezes the parts whose rate is 0."""
    parts = network.parts()
    if unknown := schedule.rates.keys() - parts.keys():
        raise ModelError(f"schedule.rates.{min(unknown)}: unknown part; choose {', '.join(parts)}")
    multipliers = {
        name: schedule.backbone_rate * schedule.layer_decay**depth
        for depth, name in enumerate(reversed(network.backbone.layers()))
    }
    groups = []
    for name, part in parts.items():
        peak = schedule.rate * multipliers.get(name, 1) * schedule.rates.get(name, 1)
        part.requires_grad_(peak > 0)
        for decays in True, False:
            chosen = [p for p in part.parameters() if p.requires_grad and (p.ndim > 1) == decays]
            if chosen:
                decay = schedule.weight_decay * decays
                groups.append({"params": chosen, "peak": peak, "weight_decay": decay})
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=schedule.momentum)
    return torch.optim.AdamW(groups, betas=(schedule.momentum, 0.99), fused=True)


def rate_factor(schedule: Schedule, progress: float) -> float:
    """The share of the peak rate, with `progress` running from 0 to 1."""
    warmth = min(1, 0.05 + progress / schedule.warmup) if schedule.warmup else 1
    if schedule.drops is None:
        return warmth * (1 + math.cos(math.pi * progress)) / 2
    return float(warmth * 0.1 ** sum(progress >= drop for drop in schedule.drops))
