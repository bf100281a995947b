"""A backbone, and a decoder that draws the skeleton as a soft ridge at half size."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from midrib.nn.dinov2 import Dinov2
from midrib.nn.losses import entropy, mean, soft_dice
from midrib.nn.mobilenet import MobileNet
from midrib.nn.network import Network, Targets, normalise, upsample
from midrib.recipes import RidgeSpec

_RADIUS_UNIT = 16  # pixels; puts typical radii near 1, and their logarithms near 0
_RIDGE_PRIOR = -3.0  # the logit of a pixel's chance to lie on the ridge


def _convolution(before: int, after: int, stride: int = 1) -> nn.Conv2d:
    # An even kernel keeps a halved map centred on the pixels that it covers.
    layer = nn.Conv2d(before, after, 2 + stride, stride, padding=1)
    nn.init.kaiming_normal_(layer.weight, a=1)
    return layer


class Residual(nn.Module):
    """No normalisation: a pixel's value then depends on neither its batch nor its tile."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(channels, channels), _convolution(channels, channels)
        nn.init.zeros_(self.second.weight)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.as_tensor(maps + self.second(F.relu(self.first(F.relu(maps)))))


class RidgeNetwork(Network):
    """Gives its scores, then the backbone's deepest features.

    The scores are the ridge and the log radius, then mask and depth, which only help training.
    """

    def __init__(self, spec: RidgeSpec) -> None:
        super().__init__()
        channels = [max(4, round(count * spec.width)) for count in spec.channels]
        backbone: MobileNet | Dinov2
        if spec.backbone == "mobilenet-v3":
            backbone = MobileNet(spec.width)
            pairs = zip(backbone.detail_channels, channels[:0:-1], strict=True)
            stem = [nn.Conv2d(*pair, 1) for pair in pairs]
        else:  # a transformer has no fine maps, so the stem makes them from the picture
            backbone = Dinov2(spec.backbone, spec.width)
            stem = [_convolution(*pair, 2) for pair in pairwise([3, *channels[:0:-1]])]
        self.backbone, self.stem = backbone, nn.ModuleList(stem)
        self.join = nn.Conv2d(backbone.channels, channels[0], 1)
        self.narrow = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in pairwise(channels))
        self.refine = nn.ModuleList(Residual(count) for count in channels[:-1])
        last = channels[-1]
        self.head = nn.Sequential(nn.ReLU(), _convolution(last, last), nn.ReLU())
        self.scores = nn.Conv2d(last, 4, 1)
        self.scores.bias = nn.Parameter(torch.tensor([_RIDGE_PRIOR, 0, 0, 0]))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        detail = normalise(pictures)
        maps, deepest, details = self.backbone(detail)
        if details:
            details = [layer(each) for layer, each in zip(self.stem, details, strict=True)]
        else:
            details = [detail := F.relu(layer(detail)) for layer in self.stem]
        maps = self.join(maps)
        for refine, narrow, detail in zip(self.refine, self.narrow, details[::-1], strict=True):
            maps = upsample(narrow(refine(maps)), 2) + detail
        maps = self.head(maps)
        with torch.autocast(maps.device.type, enabled=False):  # 16 bits would step the ridge
            return [self.scores(maps.float()), deepest]

    def maps(self, outputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        return outputs[0][:, 0].sigmoid(), _RADIUS_UNIT * outputs[0][:, 1].clamp(max=6).exp()

    def as_targets(self, outputs: list[Tensor]) -> Targets:
        """The targets for which these outputs would be the best."""
        (ridge, radius), (mask, depth) = self.maps(outputs), outputs[0][:, 2:].unbind(1)
        return {
            "ridge": ridge,
            "radius": radius.clamp(min=0.1),
            "inside": mask.sigmoid(),
            "depth": _RADIUS_UNIT * depth.relu() ** 2,
        } | dict.fromkeys(["known", "sized"], torch.ones_like(ridge))

    def loss(self, outputs: list[Tensor], targets: Targets) -> Tensor:
        ridge, log_radius, mask, depth = outputs[0].unbind(1)
        known, sized = targets["known"], targets["known"] * targets["sized"]
        truth, strength = targets["ridge"] * known, ridge.sigmoid() * known
        radius_error = (log_radius - (targets["radius"] / _RADIUS_UNIT).log()).abs()
        depth_error = (depth - (targets["depth"] / _RADIUS_UNIT).sqrt()).abs()
        return (
            5 * entropy(ridge, truth, known)
            + soft_dice(strength, truth, 20)
            + 0.5 * mean(radius_error, truth * sized)
            + 0.5 * entropy(mask, targets["inside"], sized)
            + mean(depth_error, sized)
        )
