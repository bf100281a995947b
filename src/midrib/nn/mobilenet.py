"""MobileNetV3-Large (Howard et al., 2019), with transformer blocks in place of its classifier."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from midrib.nn.layers import Unit
from midrib.nn.network import Backbone, Features, published_weights, upsample
from midrib.nn.transformer import CONTEXT_HEADS, Context

# For each block of each stage: its kernel, its inner channels, its gate's and its outgoing ones.
_STAGES = (
    [(3, 16, 0, 16)],
    [(3, 64, 0, 24), (3, 72, 0, 24)],
    [(5, 72, 24, 40), (5, 120, 32, 40), (5, 120, 32, 40)],
    [(3, 240, 0, 80), (3, 200, 0, 80), (3, 184, 0, 80), (3, 184, 0, 80)],
    [(3, 480, 120, 112), (3, 672, 168, 112)],
    [(5, 672, 168, 160), (5, 960, 240, 160), (5, 960, 240, 160)],
)
_HALVING_STAGES, _FIRST_SWISH_STAGE = (1, 2, 3, 5), 3
_FIRST_CHANNELS, _LAST_CHANNELS = 16, 960
_CONTEXT_BLOCKS, _HEAD_WIDTH = 4, 64


class Gate(nn.Module):
    """Squeeze and excitation."""

    def __init__(self, channels: int, narrow: int) -> None:
        super().__init__()
        self.reduce, self.expand = nn.Conv2d(channels, narrow, 1), nn.Conv2d(narrow, channels, 1)

    def forward(self, maps: Tensor) -> Tensor:
        summary = F.relu(self.reduce(maps.mean((2, 3), keepdim=True)))
        return maps * F.hardsigmoid(self.expand(summary))


class Bottleneck(nn.Module):
    def __init__(self, before: int, sizes: list[int], stride: int, swish: bool) -> None:
        super().__init__()
        kernel, inner, gate, after = sizes
        self.activation = nn.Hardswish() if swish else nn.ReLU()
        self.widen = Unit(before, inner) if inner != before else None
        self.spatial = Unit(inner, inner, kernel, stride, groups=inner)
        self.gate = Gate(inner, gate) if gate else nn.Identity()
        self.narrow = Unit(inner, after)
        self.residual = stride == 1 and before == after

    def forward(self, maps: Tensor) -> Tensor:
        wide = self.activation(self.widen(maps)) if self.widen else maps
        changed: Tensor = self.narrow(self.gate(self.activation(self.spatial(wide))))
        return maps + changed if self.residual else changed

    def load_published(self, source: dict[str, Tensor], prefix: str) -> None:
        units = [unit for unit in (self.widen, self.spatial, self.narrow) if unit]
        names = ("pw", "dw", "pwl") if self.widen else ("dw", "pw")
        for number, (unit, name) in enumerate(zip(units, names, strict=True), 1):
            unit.load_published(source, f"{prefix}.conv_{name}", f"{prefix}.bn{number}")
        self.gate.load_state_dict(
            {name: source[f"{prefix}.se.conv_{name}"] for name in self.gate.state_dict()}
        )


class MobileNet(Backbone):
    def __init__(self, width: float) -> None:
        super().__init__()

        def scaled(channels: int) -> int:
            return channels and max(2, round(channels * width))

        counts = [scaled(_FIRST_CHANNELS)]
        self.first = Unit(3, counts[0], 3, stride=2)
        self.stages = nn.ModuleList()
        for number, blocks in enumerate(_STAGES):
            stage, before = nn.Sequential(), counts[-1]
            for kernel, *channels in blocks:
                stride = 2 if number in _HALVING_STAGES and not len(stage) else 1
                sizes = [kernel, *map(scaled, channels)]
                stage.append(Bottleneck(before, sizes, stride, number >= _FIRST_SWISH_STAGE))
                before = sizes[-1]
            self.stages.append(stage)
            counts.append(before)
        context = CONTEXT_HEADS * scaled(_HEAD_WIDTH)
        self.last = Unit(counts[-1], scaled(_LAST_CHANNELS))
        self.context = Context(scaled(_LAST_CHANNELS), context, _CONTEXT_BLOCKS)
        self.detail_channels, self.channels = counts[1:4], counts[5] + context

    def forward(self, pictures: Tensor) -> Features:
        maps = F.hardswish(self.first(pictures))
        half, quarter, eighth, _, local, _ = [maps := stage(maps) for stage in self.stages]
        wide = upsample(self.context(F.hardswish(self.last(maps))).to(local.dtype), 2)
        maps = torch.cat([local, wide[:, :, : local.shape[2], : local.shape[3]]], dim=1)
        return Features(maps, maps, [half, quarter, eighth])

    def layers(self) -> dict[str, nn.Module]:
        stages = {f"stage{number}": stage for number, stage in enumerate(self.stages, 1)}
        top = nn.ModuleList([self.last, self.context])
        return {"first": self.first, **stages, "context": top}

    def load_pretrained(self) -> None:
        source = published_weights("timm/mobilenetv3_large_100.ra_in1k")
        self.first.load_published(source, "conv_stem", "bn1")
        for name, block in self.stages.named_modules():
            if isinstance(block, Bottleneck):
                block.load_published(source, f"blocks.{name}")
        self.last.load_published(source, "blocks.6.0.conv", "blocks.6.0.bn1")
