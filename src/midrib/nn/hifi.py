"""The papers' networks: FSDS, and Hi-Fi with one to four levels of integration.

Stages count from 0. An output whose deepest stage is s knows the classes 0 to s, and regresses
scales relative to that stage's receptive field, which is the field of class s.
"""

import re
from typing import NamedTuple

import torch
from torch import Tensor, nn

from midrib.base.arrays import Array
from midrib.nn import scale_losses
from midrib.nn.network import BackboneNetwork, Targets, normalise, upsample
from midrib.nn.targets import Example, scale_targets
from midrib.nn.vgg16 import RECEPTIVE_FIELDS, Vgg16
from midrib.recipes import ScaleSpec

CLASSES = len(RECEPTIVE_FIELDS)


class Layout(NamedTuple):
    """An output's channels: the logits of its classes, then one scale for each of some stages."""

    classes: int
    regressed: tuple[int, ...]

    @property
    def channels(self) -> list[int]:
        """A number for each channel, equal wherever two outputs' channels mean the same."""
        return [*range(self.classes), *(CLASSES + stage for stage in self.regressed)]


def _branches(stage_channels: list[list[int]], channels: int) -> nn.ModuleList:
    """One for each convolution of each stage. They start at zero."""
    branches = nn.ModuleList(
        nn.ModuleList(nn.Conv2d(count, channels, 1) for count in stage) for stage in stage_channels
    )
    for parameter in branches.parameters():
        nn.init.zeros_(parameter)
    return branches


def _summed(branches: nn.Module, stage: list[Tensor]) -> Tensor:
    first, *rest = (each(x) for each, x in zip(branches.children(), stage, strict=True))
    return torch.as_tensor(sum(rest, first))


class Sum(nn.Module):
    """Of two neighbouring maps, each after a convolution of its own that starts as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.shallow, self.deep = (nn.Conv2d(channels, channels, 1) for _ in range(2))
        for each in self.shallow, self.deep:
            nn.init.dirac_(each.weight)
            each.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, shallow: Tensor, deep: Tensor) -> Tensor:
        return torch.as_tensor(self.shallow(shallow) + upsample(self.deep(deep), 2))


class Integration(nn.Module):
    """Level 1 sums the branches of neighbouring stages; each further level, the level before."""

    def __init__(self, stage_channels: list[list[int]], channels: int, levels: int) -> None:
        super().__init__()
        counts = stage_channels if levels else []
        # A middle stage enters two sums. Its branches towards the stage before it are `upward`.
        self.stages, self.upward = _branches(counts, channels), _branches(counts[1:-1], channels)
        self.sums = nn.ModuleList(
            nn.ModuleList(Sum(channels) for _ in counts[level + 1 :]) for level in range(levels)
        )

    def forward(self, stages: list[list[Tensor]]) -> list[list[Tensor]]:
        """The maps of each level. FSDS has just one: the last map of each stage but the first."""
        if not self.sums:
            return [[stage[-1] for stage in stages[1:]]]
        *shallow, last = map(_summed, self.stages, stages)
        deep = [*map(_summed, self.upward, stages[1:]), last]
        levels = []
        for sums in self.sums:
            pairs = zip(sums.children(), shallow, deep, strict=True)
            levels.append(maps := [each(one, other) for each, one, other in pairs])
            shallow, deep = maps[:-1], maps[1:]
        return levels


class Fusion(nn.Module):
    """A learned sum, channel by channel, over the outputs that have the channel."""

    sources: Tensor

    def __init__(self, inputs: list[Layout]) -> None:
        super().__init__()
        regressed = sorted({stage for layout in inputs for stage in layout.regressed})
        self.layout = Layout(max(layout.classes for layout in inputs), tuple(regressed))
        incoming = torch.tensor([channel for layout in inputs for channel in layout.channels])
        sources = (torch.tensor(self.layout.channels)[:, None] == incoming).float()
        self.register_buffer("sources", sources, persistent=False)
        self.weight = nn.Parameter(1 / (sources.sum(1) @ sources))
        self.bias = nn.Parameter(torch.zeros(len(sources), 1))

    def forward(self, outputs: list[Tensor]) -> Tensor:
        stacked = torch.cat(outputs, dim=1)
        fused = (self.sources * self.weight) @ stacked.flatten(2) + self.bias
        return torch.unflatten(fused, 2, stacked.shape[2:])


class HiFiNetwork(BackboneNetwork):
    """Gives each level's side outputs and their fusion, and last a fusion of all levels."""

    def __init__(self, spec: ScaleSpec) -> None:
        super().__init__()
        self.spec, self.published = spec, spec.width == 1
        backbone = Vgg16(spec.width)
        self.backbone = backbone
        self.branches = Integration(backbone.channels, spec.branch_channels, spec.levels)
        self.scores, self.fusion = nn.ModuleList(), nn.ModuleList()
        self.layouts: list[Layout] = []
        fused, all_sides = [], []
        for level in range(1, max(spec.levels, 1) + 1):
            stages = range(level, CLASSES)
            sides = [Layout(stage + 1, (stage,) * spec.regression) for stage in stages]
            for stage, side in zip(stages, sides, strict=True):
                width = spec.branch_channels if spec.levels else backbone.channels[stage][-1]
                self.scores.append(nn.Conv2d(width, len(side.channels), 1))
            self.fusion.append(fusion := Fusion(sides))
            fused.append(fusion.layout)
            all_sides += sides
            self.layouts += [*sides, fusion.layout]
        if len(fused) > 1:
            self.fusion.append(
                fusion := Fusion(fused if spec.last_fusion == "levels" else all_sides)
            )
            self.layouts.append(fusion.layout)
        if not spec.levels:  # FSDS has no branches to start at zero
            for parameter in self.scores.parameters():
                nn.init.zeros_(parameter)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        levels = self.branches(self.backbone(normalise(pictures)))
        scores = iter(self.scores)
        outputs, fused, all_sides = [], [], []
        with torch.autocast(pictures.device.type, enabled=False):
            for level, fusion in zip(levels, self.fusion, strict=False):
                sides = [
                    upsample(next(scores)(maps.float()).contiguous(), 2**halvings)
                    for halvings, maps in enumerate(level, 0 if self.spec.levels else 1)
                ]
                fused.append(fusion(sides))
                all_sides += sides
                outputs += [*sides, fused[-1]]
            if len(fused) > 1:
                inputs = fused if self.spec.last_fusion == "levels" else all_sides
                outputs.append(self.fusion[-1](inputs))
        return outputs

    def maps(self, outputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        logits = outputs[-1][:, :CLASSES]
        regressed = outputs[-1][:, CLASSES:] if self.spec.regression else None
        scales = scale_losses.decode_scales(logits, regressed, self.spec.bins, RECEPTIVE_FIELDS[1:])
        return 1 - logits.softmax(1)[:, 0], scales / 2

    def targets(self, example: Example, progress: float) -> dict[str, Array]:
        return scale_targets(example)

    def adapted(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Version 1 had one branch for both sums, and no convolution in a sum or fusion bias."""
        gained = {}
        for name, fresh in self.state_dict().items():
            if name.startswith("branches.upward."):
                _, _, middle, rest = name.split(".", 3)
                gained[name] = weights.get(f"branches.stages.{int(middle) + 1}.{rest}", fresh)
            elif name.startswith("branches.sums.") or re.fullmatch(r"fusion\.\d\.bias", name):
                gained[name] = fresh
        return gained | weights

    def loss(self, outputs: list[Tensor], targets: Targets) -> Tensor:
        scales, known = targets["scale"], targets["known"]
        classes = scale_losses.scale_classes(scales, self.spec.bins)
        counted = known * (classes > 0)
        losses = []
        for output, layout in zip(outputs, self.layouts, strict=True):
            logits, *regressed = output.split([layout.classes, *[1] * len(layout.regressed)], 1)
            losses.append(scale_losses.softmax_loss(logits, classes, known, self.spec.loss))
            losses += [
                scale_losses.regression_loss(scale[:, 0], scales, counted, RECEPTIVE_FIELDS[stage])
                for scale, stage in zip(regressed, layout.regressed, strict=True)
            ]
        return torch.stack(losses).sum(0)
