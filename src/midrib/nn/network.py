"""What the trainer and the exporter need of any network."""

from abc import ABC, abstractmethod

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from midrib.errors import ModelError

Targets = dict[str, Tensor]


class Backbone(nn.Module, ABC):
    @abstractmethod
    def layers(self) -> dict[str, nn.Module]:
        """Its parts by name, from the first to the last."""

    @abstractmethod
    def load_pretrained(self) -> None: ...


class Network(nn.Module, ABC):
    """Takes uint8 pictures of shape (batch, height, width, 3), with sides in multiples of 16."""

    backbone: Backbone

    @abstractmethod
    def loss(self, outputs: list[Tensor], targets: Targets) -> Tensor:
        """One loss for each picture, from what `forward` gave."""

    @abstractmethod
    def maps(self, outputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Strength from 0 to 1, and radius in the pixels that went in; (batch, rows, columns)."""

    def parts(self) -> dict[str, nn.Module]:
        """The names that a recipe can give rates to."""
        others = {name: part for name, part in self.named_children() if name != "backbone"}
        return self.backbone.layers() | others


def normalise(pictures: Tensor) -> Tensor:
    """By ImageNet's mean and spread, as every backbone here was trained."""
    mean = torch.tensor([123.675, 116.28, 103.53], device=pictures.device)
    spread = torch.tensor([58.395, 57.12, 57.375], device=pictures.device)
    return ((pictures.float() - mean) / spread).permute(0, 3, 1, 2)


def upsample(maps: Tensor, factor: int) -> Tensor:
    if factor == 1:
        return maps
    return nn.functional.interpolate(maps, scale_factor=factor, mode="bilinear")


def published_weights(repository: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        raise ModelError(
            f"{repository}: cannot be fetched from the Hugging Face hub ({type(error).__name__}). "
            "Training without --recipe starts from a bundled model and needs no network"
        ) from error
