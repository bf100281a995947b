"""Layers that several networks use."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Unit(nn.Module):
    """A convolution with batch normalisation. torch's own layer would store an integer too."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, before: int, after: int, kernel: int = 1, stride: int = 1, groups: int = 1):
        super().__init__()
        self.filters = nn.Conv2d(before, after, kernel, stride, kernel // 2, 1, groups, bias=False)
        self.weight, self.bias = nn.Parameter(torch.ones(after)), nn.Parameter(torch.zeros(after))
        self.register_buffer("running_mean", torch.zeros(after))
        self.register_buffer("running_var", torch.ones(after))

    def forward(self, maps: Tensor) -> Tensor:
        statistics = self.running_mean, self.running_var
        learning = self.training and self.weight.requires_grad  # a frozen one keeps its statistics
        return F.batch_norm(self.filters(maps), *statistics, self.weight, self.bias, learning)

    def load_published(self, source: dict[str, Tensor], filters: str, norm: str) -> None:
        names = {name: f"{norm}.{name}" for name in self.state_dict()}
        names["filters.weight"] = f"{filters}.weight"
        self.load_state_dict({ours: source[theirs] for ours, theirs in names.items()})


def convolution(before: int, after: int, stride: int = 1) -> nn.Conv2d:
    # An even kernel keeps a halved map centred on the pixels that it covers.
    layer = nn.Conv2d(before, after, 2 + stride, stride, padding=1)
    nn.init.kaiming_normal_(layer.weight, a=1)
    return layer


class Residual(nn.Module):
    """No normalisation: a pixel's value then depends on neither its batch nor its tile."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = convolution(channels, channels), convolution(channels, channels)
        nn.init.zeros_(self.second.weight)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.as_tensor(maps + self.second(F.relu(self.first(F.relu(maps)))))
