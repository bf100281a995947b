"""The head that says which pixels belong together."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from midrib.nn.layers import Residual
from midrib.nn.losses import entropy
from midrib.nn.network import Targets, upsample
from midrib.nn.transformer import CONTEXT_HEADS, Context

_DIMENSIONS = 8
_IN_DOUBT = 2  # the distance between two identities at which they are as likely one as two
_NEAR = 10  # cells; decoding asks mostly about neighbours
_BORDER_PRIOR, _BORDER_WEIGHT = -3.0, 3


class Grouping(nn.Module):
    """At a quarter of the size: the logit of a border between two individuals, then an identity.

    An identity is a vector, alike all over one individual and unlike that of any other.
    """

    def __init__(self, features: int, details: list[int], channels: int) -> None:
        super().__init__()
        self.context = Context(features, CONTEXT_HEADS * channels, depth=2)
        self.narrow = nn.Conv2d(CONTEXT_HEADS * channels, channels, 1)
        self.join = nn.ModuleList(nn.Conv2d(count, channels, 1) for count in details)
        self.refine = nn.ModuleList(Residual(channels) for _ in details)
        self.scores = nn.Conv2d(channels, 1 + _DIMENSIONS, 1)
        self.scores.bias = nn.Parameter(F.pad(torch.tensor([_BORDER_PRIOR]), (0, _DIMENSIONS)))
        # So that its first, large errors do not reach a decoder that is trained already.
        for parameter in self.join.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor, details: list[Tensor]) -> Tensor:
        maps = self.narrow(self.context(features))
        for join, refine, detail in zip(self.join, self.refine, details, strict=True):
            maps = refine(upsample(maps, 2) + join(detail))
        return torch.as_tensor(self.scores(maps)).float()


def grouping_loss(grouping: Tensor, targets: Targets) -> Tensor:
    cells, owners, border = targets["cells"].long(), targets["owners"], targets["border"]
    picks = cells[:, None].expand(-1, _DIMENSIONS, -1)
    identities = grouping[:, 1:].flatten(2).gather(2, picks).mT
    places = torch.stack([cells // grouping.shape[3], cells % grouping.shape[3]], dim=2).float()
    same = (owners[:, :, None] == owners[:, None]).float()
    weights = (owners[:, :, None] * owners[:, None] > 0) * (2 - same)
    weights = weights * (0.25 + (-torch.cdist(places, places) / _NEAR).exp())
    distances = ((identities[:, :, None] - identities[:, None]).square().sum(3) + 1e-4).sqrt()
    inside = (targets["inside"] * targets["known"] * targets["sized"])[:, ::2, ::2]
    borders = entropy(grouping[:, 0], border, 0.1 + inside + _BORDER_WEIGHT * border)
    return 0.5 * entropy(3 * (_IN_DOUBT - distances), same, weights) + borders
