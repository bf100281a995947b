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
        return F.batch_norm(self.filters(maps), *statistics, self.weight, self.bias, self.training)

    def load_published(self, source: dict[str, Tensor], filters: str, norm: str) -> None:
        names = {name: f"{norm}.{name}" for name in self.state_dict()}
        names["filters.weight"] = f"{filters}.weight"
        self.load_state_dict({ours: source[theirs] for ours, theirs in names.items()})
