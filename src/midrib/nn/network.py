"""What the trainer and the exporter need of any network."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from midrib.base.arrays import Array
from midrib.base.errors import ModelError
from midrib.nn.targets import Example, ridge_targets

Targets = dict[str, Tensor]
_IMAGENET = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class Features(NamedTuple):
    """What a backbone gives the ridge decoder."""

    maps: Tensor  # at a sixteenth of the size
    deepest: Tensor  # at that size too; what a pupil and its teacher compare
    details: list[Tensor]  # at a half, a quarter and an eighth, if it has any


class Backbone(nn.Module, ABC):
    @abstractmethod
    def layers(self) -> dict[str, nn.Module]:
        """Its parts by name, from the first to the last."""

    @abstractmethod
    def load_pretrained(self) -> None: ...


class Network(nn.Module, ABC):
    """What the trainer and the exporter need of a network. Its class is called with its spec.

    `forward` takes uint8 pictures of shape (batch, height, width, 3), with sides in multiples of
    16, and gives a list of tensors for `loss` and `maps`.
    """

    map_names: tuple[str, ...] = ("strength", "radius")

    @abstractmethod
    def loss(self, outputs: list[Tensor], targets: Targets) -> Tensor:
        """One loss for each picture, from what `forward` gave and from a batch of `targets`."""

    @abstractmethod
    def maps(self, outputs: list[Tensor]) -> tuple[Tensor, ...]:
        """Strength from 0 to 1, and radius in the pixels that went in; (batch, rows, columns)."""

    def targets(self, example: Example, progress: float) -> dict[str, Array]:
        """What the loss needs of one example, when a share of the run is done.

        By default, at half size: `ridge` (0 to 1), `radius` and `depth` (in pixels), and the masks
        `inside` and `known`; and `sized`, which is 0 if the radii are not known.
        """
        return ridge_targets(example, 0.6 * example.tolerance)

    def load_pretrained(self) -> None:
        """Called once, unless a run starts from a model or a checkpoint."""

    def layers(self) -> dict[str, nn.Module]:
        """The parts of its backbone, from the first to the last, which get lower rates."""
        return {}

    def parts(self) -> dict[str, nn.Module]:
        """The names that a recipe can give rates to."""
        layers = self.layers()
        others = dict(self.named_children())
        return layers | {k: part for k, part in others.items() if not layers or k != "backbone"}

    def adapted(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Stored weights, with whatever the network has gained since they were stored."""
        return weights


class BackboneNetwork(Network):
    """One on a published backbone. At any width but 1, it starts from random weights."""

    backbone: Backbone
    published: bool

    def load_pretrained(self) -> None:
        if self.published:
            self.backbone.load_pretrained()

    def layers(self) -> dict[str, nn.Module]:
        return self.backbone.layers()


def normalise(pictures: Tensor) -> Tensor:
    """By ImageNet's mean and spread, as every backbone here was trained."""
    mean, spread = torch.tensor(_IMAGENET, device=pictures.device)[..., None, None]
    return pictures.permute(0, 3, 1, 2).float().sub(mean).div(spread)


def upsample(maps: Tensor, factor: int) -> Tensor:
    if factor == 1:
        return maps
    with torch.autocast(maps.device.type, enabled=False):  # a GPU's would widen them to 32 bits
        return nn.functional.interpolate(maps, scale_factor=factor, mode="bilinear")


def published_weights(repository: str) -> dict[str, Tensor]:
    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        raise ModelError(
            f"{repository}: cannot be fetched from the Hugging Face hub ({type(error).__name__}). "
            "Training without --recipe starts from a bundled model and needs no network"
        ) from error
