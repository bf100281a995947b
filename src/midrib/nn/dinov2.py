"""DINOv2 (Oquab et al., 2023), with patches of 16 pixels.

It is defined here so that the names of stored weights never change with a library's release.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from midrib.nn.network import Backbone, published_weights
from midrib.recipe import GRID

_HEADS = {"dinov2-small": 6, "dinov2-base": 12}
_HEAD_WIDTH = 64
_DEPTH = 12
_TAPS = (3, 6, 9, 12)
_POSITIONS = 37  # the side of the published grid of position embeddings


class Embedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, width, GRID, GRID)
        self.positions = nn.Parameter(torch.zeros(1, width, _POSITIONS, _POSITIONS))
        self.summary = nn.Parameter(torch.zeros(1, 1, width))

    def forward(self, pictures: Tensor) -> Tensor:
        grid = self.patches(pictures)
        grid = grid + F.interpolate(self.positions, grid.shape[2:], mode="bicubic")
        tokens = grid.flatten(2).transpose(1, 2)
        return torch.cat([self.summary.expand(tokens.shape[0], -1, -1), tokens], dim=1)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.gain1, self.gain2 = nn.Parameter(torch.ones(width)), nn.Parameter(torch.ones(width))

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in self.qkv(self.norm1(tokens)).chunk(3, dim=2)
        )
        # Written out, since torch's fused attention is slower on a CPU at these lengths.
        attention = ((query * query.shape[3] ** -0.5) @ key.mT).softmax(3)
        attended = (attention @ value).transpose(1, 2).flatten(2)
        tokens = tokens + self.gain1 * self.mix(attended)
        return torch.as_tensor(tokens + self.gain2 * self.fc2(F.gelu(self.fc1(self.norm2(tokens)))))


class Dinov2(Backbone):
    """Gives the tokens of four evenly spaced blocks, as one map at a sixteenth of the size."""

    def __init__(self, name: str, width: float) -> None:
        super().__init__()
        self.name = name
        heads = max(1, round(_HEADS[name] * width))
        channels = heads * max(4, round(_HEAD_WIDTH * _HEADS[name] * width / heads))
        self.embedding = Embedding(channels)
        self.blocks = nn.ModuleList(Block(channels, heads) for _ in range(_DEPTH))
        self.norm = nn.LayerNorm(channels, 1e-6)
        self.channels = channels * len(_TAPS)

    def forward(self, pictures: Tensor) -> Tensor:
        tokens, taps = self.embedding(pictures), []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if depth in _TAPS:
                taps.append(self.norm(tokens[:, 1:]))
        grid = pictures.shape[2] // GRID, pictures.shape[3] // GRID
        return torch.unflatten(torch.cat(taps, dim=2), 1, grid).permute(0, 3, 1, 2)

    def layers(self) -> dict[str, nn.Module]:
        blocks = {f"block{depth}": block for depth, block in enumerate(self.blocks, 1)}
        last = nn.ModuleList([self.blocks[-1], self.norm])
        return {"embedding": self.embedding, **blocks, f"block{_DEPTH}": last}

    def load_pretrained(self) -> None:
        source = published_weights(f"facebook/{self.name}")
        # Folding a resize from 16 pixels to the published 14 into the kernel gives the decoder
        # strides that are powers of two.
        kernel = source["embeddings.patch_embeddings.projection.weight"]
        shrink = F.interpolate(torch.eye(GRID)[None], kernel.shape[-1], mode="linear")[0]
        positions = source["embeddings.position_embeddings"]
        state = {
            "embedding.patches.weight": shrink @ kernel @ shrink.T,
            "embedding.patches.bias": source["embeddings.patch_embeddings.projection.bias"],
            "embedding.positions": positions[:, 1:].mT.unflatten(2, (_POSITIONS, _POSITIONS)),
            "embedding.summary": source["embeddings.cls_token"] + positions[:, :1],
            "norm.weight": source["layernorm.weight"],
            "norm.bias": source["layernorm.bias"],
        }
        published = {
            "norm1": ["norm1"],
            "norm2": ["norm2"],
            "qkv": [f"attention.attention.{part}" for part in ("query", "key", "value")],
            "mix": ["attention.output.dense"],
            "fc1": ["mlp.fc1"],
            "fc2": ["mlp.fc2"],
        }
        for depth in range(_DEPTH):
            ours, theirs = f"blocks.{depth}", f"encoder.layer.{depth}"
            for half in 1, 2:
                state[f"{ours}.gain{half}"] = source[f"{theirs}.layer_scale{half}.lambda1"]
            for name, parts in published.items():
                for kind in "weight", "bias":
                    pieces = [source[f"{theirs}.{part}.{kind}"] for part in parts]
                    state[f"{ours}.{name}.{kind}"] = torch.cat(pieces)
        self.load_state_dict(state)
