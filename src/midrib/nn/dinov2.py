"""DINOv2 (Oquab et al., 2023), with patches of 16 pixels.

It is defined here so that the names of stored weights never change with a library's release.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from midrib.nn.network import Backbone, Features, published_weights
from midrib.nn.transformer import Block, to_maps, to_tokens
from midrib.recipes import GRID

_HEADS_AND_DEPTH = {"dinov2-small": (6, 12), "dinov2-base": (12, 12), "dinov2-large": (16, 24)}
_HEAD_WIDTH = 64
_TAPS = 4
_POSITIONS = 37  # the side of the published grid of position embeddings


class Embedding(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, width, GRID, GRID)
        self.positions = nn.Parameter(torch.zeros(1, width, _POSITIONS, _POSITIONS))
        self.summary = nn.Parameter(torch.zeros(1, 1, width))

    def forward(self, pictures: Tensor) -> Tensor:
        tokens = to_tokens(self.patches(pictures), self.positions)
        return torch.cat([self.summary.expand(tokens.shape[0], -1, -1), tokens], dim=1)


class Dinov2(Backbone):
    """Gives the tokens of four evenly spaced blocks, as one map at a sixteenth of the size."""

    def __init__(self, name: str, width: float) -> None:
        super().__init__()
        self.name = name
        published_heads, depth = _HEADS_AND_DEPTH[name]
        heads = max(1, round(published_heads * width))
        channels = heads * max(4, round(_HEAD_WIDTH * published_heads * width / heads))
        self.embedding = Embedding(channels)
        self.blocks = nn.ModuleList(Block(channels, heads) for _ in range(depth))
        self.norm = nn.LayerNorm(channels, 1e-6)
        self.channels = channels * _TAPS

    def forward(self, pictures: Tensor) -> Features:
        tokens, taps = self.embedding(pictures), []
        for depth, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if depth % (len(self.blocks) // _TAPS) == 0:
                taps.append(self.norm(tokens[:, 1:]))
        grid = pictures.shape[2] // GRID, pictures.shape[3] // GRID
        return Features(to_maps(torch.cat(taps, dim=2), *grid), to_maps(taps[-1], *grid), [])

    def layers(self) -> dict[str, nn.Module]:
        blocks = {f"block{depth}": block for depth, block in enumerate(self.blocks, 1)}
        last = nn.ModuleList([self.blocks[-1], self.norm])
        return {"embedding": self.embedding, **blocks, f"block{len(blocks)}": last}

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
        for depth in range(len(self.blocks)):
            ours, theirs = f"blocks.{depth}", f"encoder.layer.{depth}"
            for half in 1, 2:
                state[f"{ours}.gain{half}"] = source[f"{theirs}.layer_scale{half}.lambda1"]
            for name, parts in published.items():
                for kind in "weight", "bias":
                    pieces = [source[f"{theirs}.{part}.{kind}"] for part in parts]
                    state[f"{ours}.{name}.{kind}"] = torch.cat(pieces)
        self.load_state_dict(state)
