"""From a recipe's description to a network."""

import numpy as np
import torch

from midrib.arrays import Array
from midrib.nn.hifi import HiFiNetwork
from midrib.nn.network import Network
from midrib.nn.ridge import RidgeNetwork
from midrib.recipe import RidgeSpec, ScaleSpec


def build_network(spec: RidgeSpec | ScaleSpec, *, pretrained: bool) -> Network:
    network = RidgeNetwork(spec) if isinstance(spec, RidgeSpec) else HiFiNetwork(spec)
    if pretrained and spec.width == 1:
        network.backbone.load_pretrained()
    return network


@torch.no_grad()
def run_network(network: Network, picture: Array) -> tuple[Array, Array]:
    """What the exported model would give for one picture."""
    device = next(network.parameters()).device
    training = network.training
    outputs = network.eval()(torch.tensor(np.array(picture[None]), device=device))
    strength, radius = network.train(training).maps(outputs)
    return strength[0].cpu().numpy(), radius[0].cpu().numpy()
