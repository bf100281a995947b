"""The first stages of ResNet-18 (He et al., 2016), under a decoder that draws lines at full size.

Every layer is local, so a picture gives the same answer whole and in tiles.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from midrib.base.arrays import Array
from midrib.nn.layers import Unit
from midrib.nn.losses import entropy, mean, soft_dice
from midrib.nn.network import (
    Backbone,
    BackboneNetwork,
    Targets,
    normalise,
    published_weights,
    upsample,
)
from midrib.nn.targets import Example, line_targets
from midrib.recipes import GRID, LinesSpec

_STAGES = ((64, 1), (128, 1), (256, 2))  # channels, and how many of the published blocks are kept
_RADIUS_UNIT = 2  # pixels
_RIDGE_PRIOR = -3.0
_FAINTEST = 0.08  # added to the local contrast, so that a flat area's noise stays faint


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = 1 if before == after else 2
        self.first, self.second = Unit(before, after, 3, stride), Unit(after, after, 3)
        self.shortcut = Unit(before, after, 1, stride) if stride > 1 else None

    def forward(self, maps: Tensor) -> Tensor:
        kept = self.shortcut(maps) if self.shortcut else maps
        return F.relu(self.second(F.relu(self.first(maps), True)) + kept, True)


class ResNet(Backbone):
    def __init__(self, width: float) -> None:
        super().__init__()
        self.channels = [max(4, round(width * count)) for count, _ in (_STAGES[0], *_STAGES)]
        self.first = Unit(3, self.channels[0], 7, stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(*(Block(after if k else before, after) for k in range(blocks)))
            for (before, after), (_, blocks) in zip(pairwise(self.channels), _STAGES, strict=True)
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Maps from a half to a sixteenth of the size."""
        half = F.relu(self.first(pictures), True)
        maps = F.max_pool2d(half, 2)
        return [half, *(maps := stage(maps) for stage in self.stages)]

    def layers(self) -> dict[str, nn.Module]:
        return {"first": self.first} | {f"stage{k}": each for k, each in enumerate(self.stages, 1)}

    def load_pretrained(self) -> None:
        source = published_weights("timm/resnet18.tv_in1k")
        self.first.load_published(source, "conv1", "bn1")
        for name, block in self.stages.named_modules():
            if isinstance(block, Block):
                stage, place = name.split(".")
                at = f"layer{int(stage) + 1}.{place}"
                block.first.load_published(source, f"{at}.conv1", f"{at}.bn1")
                block.second.load_published(source, f"{at}.conv2", f"{at}.bn2")
                if block.shortcut:
                    block.shortcut.load_published(
                        source, f"{at}.downsample.0", f"{at}.downsample.1"
                    )


class LinesNetwork(BackboneNetwork):
    """Its scores are the ridge, the log radius and the mask, which only helps training."""

    def __init__(self, spec: LinesSpec) -> None:
        super().__init__()
        self.backbone = backbone = ResNet(spec.width)
        self.published = spec.width == 1
        channels = [max(4, round(count * spec.width)) for count in spec.channels]
        pairs = zip(backbone.channels[::-1], (channels[0], *channels[:-1]), strict=True)
        self.join = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in pairs)
        self.refine = nn.ModuleList(Unit(*pair, 3) for pair in pairwise(channels))
        self.scores = nn.Conv2d(channels[-1], 3 * 4, 3, padding=1)
        self.scores.bias = nn.Parameter(torch.tensor([_RIDGE_PRIOR, 0, -2]).repeat_interleave(4))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = self.backbone(_levelled(normalise(pictures)))[::-1]
        maps, *details = (join(each) for join, each in zip(self.join, features, strict=True))
        for refine, detail in zip(self.refine, details, strict=True):
            maps = F.relu(refine(upsample(maps, 2) + detail), True)
        return [F.pixel_shuffle(self.scores(maps).contiguous(), 2).float()]

    def maps(self, outputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        return outputs[0][:, 0].sigmoid(), _RADIUS_UNIT * outputs[0][:, 1].clamp(max=4).exp()

    def targets(self, example: Example, progress: float) -> dict[str, Array]:
        return line_targets(example)

    def loss(self, outputs: list[Tensor], targets: Targets) -> Tensor:
        ridge, log_radius, mask = outputs[0].unbind(1)
        known, sized = targets["known"], targets["known"] * targets["sized"]
        truth = targets["ridge"] * known
        radius_error = (log_radius - (targets["radius"] / _RADIUS_UNIT).log()).abs()
        return (
            3 * entropy(ridge, truth, known)
            + soft_dice(ridge.sigmoid() * known, truth, 60)
            + 0.4 * mean(radius_error, truth * sized)
            + entropy(mask, targets["inside"], sized)
        )


def _levelled(pictures: Tensor) -> Tensor:
    """Detail over the local contrast, so that a faint line looks like a strong one."""

    def around(values: Tensor) -> Tensor:
        return F.avg_pool2d(F.avg_pool2d(values, GRID), 3, 1, 1, count_include_pad=False)

    level = upsample(around(pictures), GRID)
    detail = pictures - level
    contrast = around(detail.abs()).mean(1, keepdim=True)
    return detail * upsample(1 / (contrast + _FAINTEST), GRID) + level / 2
