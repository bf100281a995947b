"""From a recipe's description to a network."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from midrib.base.arrays import Array
from midrib.nn.hifi import HiFiNetwork
from midrib.nn.lines import LinesNetwork
from midrib.nn.network import Network
from midrib.nn.ridge import RidgeNetwork
from midrib.recipes import NetworkSpec

_NETWORKS: dict[str, Callable[[Any], Network]] = {
    "ridge": RidgeNetwork,
    "lines": LinesNetwork,
    "scale-classes": HiFiNetwork,
}


def build_network(spec: NetworkSpec, *, pretrained: bool) -> Network:
    network = _NETWORKS[spec.kind](spec)
    if pretrained and spec.width == 1:
        network.backbone.load_pretrained()
    return network


@torch.no_grad()
def run_network(network: Network, picture: Array) -> tuple[Array, Array]:
    """What the exported model would give for one picture."""
    device = next(network.parameters()).device
    training = network.training
    try:
        outputs = network.eval()(torch.tensor(np.array(picture[None]), device=device))
    finally:
        network.train(training)
    strength, radius = network.maps(outputs)
    return strength[0].cpu().numpy(), radius[0].cpu().numpy()
