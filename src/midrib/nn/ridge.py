"""A backbone, and a decoder that draws the skeleton as a soft ridge at half size."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from midrib.base.arrays import Array
from midrib.nn.dinov2 import Dinov2
from midrib.nn.grouping import Grouping, grouping_loss
from midrib.nn.layers import Residual, convolution
from midrib.nn.losses import entropy, mean, soft_dice
from midrib.nn.mobilenet import MobileNet
from midrib.nn.network import BackboneNetwork, Targets, normalise, upsample
from midrib.nn.targets import Example, instance_targets, ridge_targets
from midrib.recipes import RidgeSpec

_RADIUS_UNIT = 16  # pixels; puts typical radii near 1, and their logarithms near 0
_RIDGE_PRIOR = -3.0  # the logit of a pixel's chance to lie on the ridge


class RidgeNetwork(BackboneNetwork):
    """Gives its scores, the backbone's deepest features, and perhaps its grouping.

    The scores are the ridge and the log radius, the mask, and a depth that only helps training.
    """

    def __init__(self, spec: RidgeSpec) -> None:
        super().__init__()
        self.spec, self.published = spec, spec.width == 1
        channels = [max(4, round(count * spec.width)) for count in spec.channels]
        backbone: MobileNet | Dinov2
        if spec.backbone == "mobilenet-v3":
            backbone = MobileNet(spec.width)
            pairs = zip(backbone.detail_channels, channels[:0:-1], strict=True)
            stem = [nn.Conv2d(*pair, 1) for pair in pairs]
        else:  # a transformer has no fine maps, so the stem makes them from the picture
            backbone = Dinov2(spec.backbone, spec.width)
            stem = [convolution(*pair, 2) for pair in pairwise([3, *channels[:0:-1]])]
        self.backbone, self.stem = backbone, nn.ModuleList(stem)
        self.join = nn.Conv2d(backbone.channels, channels[0], 1)
        self.narrow = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in pairwise(channels))
        self.refine = nn.ModuleList(Residual(count) for count in channels[:-1])
        last = channels[-1]
        self.head = nn.Sequential(nn.ReLU(), convolution(last, last), nn.ReLU())
        self.scores = nn.Conv2d(last, 4, 1)
        self.scores.bias = nn.Parameter(torch.tensor([_RIDGE_PRIOR, 0, 0, 0]))
        self.grouping = None
        if spec.instances:
            self.grouping = Grouping(backbone.channels, channels[1:3], last)
            self.map_names += "extent", "border", "identity"

    def forward(self, pictures: Tensor) -> list[Tensor]:
        detail = normalise(pictures)
        features, deepest, details = self.backbone(detail)
        if details:
            details = [layer(each) for layer, each in zip(self.stem, details, strict=True)]
        else:
            details = [detail := F.relu(layer(detail)) for layer in self.stem]
        maps, refined = self.join(features), []
        for refine, narrow, detail in zip(self.refine, self.narrow, details[::-1], strict=True):
            refined.append(refine(maps))
            maps = upsample(narrow(refined[-1]), 2) + detail
        maps = self.head(maps)
        grouping = [self.grouping(features, refined[1:])] if self.grouping else []
        with torch.autocast(maps.device.type, enabled=False):  # 16 bits would step the ridge
            return [self.scores(maps.float()), deepest, *grouping]

    def maps(self, outputs: list[Tensor]) -> tuple[Tensor, ...]:
        scores = outputs[0]
        maps = scores[:, 0].sigmoid(), _RADIUS_UNIT * scores[:, 1].clamp(max=6).exp()
        if not self.grouping:
            return maps
        border, identity = outputs[2][:, 0], outputs[2][:, 1:]
        return *maps, scores[:, 2].sigmoid(), border.sigmoid(), identity.permute(0, 2, 3, 1)

    def targets(self, example: Example, progress: float) -> dict[str, Array]:
        sigma = float(np.interp(progress, (0, 1), self.spec.ridge_sigma)) * example.tolerance
        drawn = ridge_targets(example, sigma)
        return drawn | instance_targets(example, drawn["ridge"]) if self.grouping else drawn

    def adapted(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """A model with no grouping can start one that has it, and the reverse."""
        fresh = {k: v for k, v in self.state_dict().items() if k.startswith("grouping.")}
        return fresh | {k: v for k, v in weights.items() if fresh or not k.startswith("grouping.")}

    def as_targets(self, outputs: list[Tensor]) -> Targets:
        """The targets for which these outputs would be the best."""
        (ridge, radius, *_), (mask, depth) = self.maps(outputs), outputs[0][:, 2:].unbind(1)
        return {
            "ridge": ridge,
            "radius": radius.clamp(min=0.1),
            "inside": mask.sigmoid(),
            "depth": _RADIUS_UNIT * depth.relu() ** 2,
        } | dict.fromkeys(["known", "sized"], torch.ones_like(ridge))

    def loss(self, outputs: list[Tensor], targets: Targets) -> Tensor:
        loss = self.scores_loss(outputs, targets)
        return loss + grouping_loss(outputs[2], targets) if self.grouping else loss

    def scores_loss(self, outputs: list[Tensor], targets: Targets) -> Tensor:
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
