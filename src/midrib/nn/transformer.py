"""The parts of a vision transformer that the backbones share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CONTEXT_HEADS = 4
_POSITIONS = 8


class Block(nn.Module):
    def __init__(self, width: int, heads: int, gain: float = 1) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.gain1, self.gain2 = (nn.Parameter(gain * torch.ones(width)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in self.qkv(self.norm1(tokens)).chunk(3, dim=2)
        )
        if tokens.is_cuda:
            attended = F.scaled_dot_product_attention(query, key, value)
        else:  # where the fused attention is the slower at these lengths
            attended = ((query * query.shape[3] ** -0.5) @ key.mT).softmax(3) @ value
        tokens = tokens + self.gain1 * self.mix(attended.transpose(1, 2).flatten(2))
        return torch.as_tensor(tokens + self.gain2 * self.fc2(F.gelu(self.fc1(self.norm2(tokens)))))


class Context(nn.Module):
    """Lets each place of a small map see the whole picture."""

    def __init__(self, before: int, channels: int, depth: int) -> None:
        super().__init__()
        self.entry = nn.Conv2d(before, channels, 1)
        self.positions = nn.Parameter(0.02 * torch.randn(1, channels, _POSITIONS, _POSITIONS))
        blocks = (Block(channels, CONTEXT_HEADS, gain=0.3) for _ in range(depth))
        self.blocks = nn.Sequential(*blocks, nn.LayerNorm(channels))

    def forward(self, maps: Tensor) -> Tensor:
        tokens = self.blocks(to_tokens(self.entry(maps), self.positions))
        return to_maps(tokens, maps.shape[2], maps.shape[3])


def to_tokens(maps: Tensor, positions: Tensor) -> Tensor:
    """A token for each cell of the maps, with a square grid of positions stretched over them."""
    rows, columns, side = maps.shape[2], maps.shape[3], positions.shape[3]
    # A bicubic resize as two products: ONNX Runtime's own takes as long as four blocks.
    with torch.autocast(maps.device.type, enabled=False):
        identity = torch.eye(side, device=maps.device)[None, None]
        down, across = (
            F.interpolate(identity, (count, side), mode="bicubic")[0, 0]
            for count in (rows, columns)
        )
        table = positions.reshape(-1, side * side).T.reshape(side, -1)
        stretched = across @ (down @ table).reshape(rows, side, -1)
    return (maps.permute(0, 2, 3, 1) + stretched).flatten(1, 2)


def to_maps(tokens: Tensor, rows: int, columns: int) -> Tensor:
    return torch.unflatten(tokens, 1, (rows, columns)).permute(0, 3, 1, 2)
