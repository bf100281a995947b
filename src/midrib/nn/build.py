"""From a recipe's description to a network."""

import pkgutil
import runpy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from midrib.base.arrays import Array
from midrib.base.errors import ModelError
from midrib.nn.hifi import HiFiNetwork
from midrib.nn.lines import LinesNetwork
from midrib.nn.network import Network
from midrib.nn.ridge import RidgeNetwork
from midrib.recipes import NetworkSpec

# By a spec's kind; and a user's own, once admitted, by its code.
_NETWORKS: dict[str, Callable[[Any], Network]] = {
    "ridge": RidgeNetwork,
    "lines": LinesNetwork,
    "scale-classes": HiFiNetwork,
}


def admit(code: str) -> None:
    """Import a user's class. Only a recipe that the user has named may lead here."""
    place, _, name = code.rpartition(":")
    try:
        found = runpy.run_path(place)[name] if place.endswith(".py") else pkgutil.resolve_name(code)
    except (OSError, ImportError, KeyError, AttributeError, ValueError, SyntaxError) as error:
        raise ModelError(f"{code}: cannot be imported: {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Network)):
        raise ModelError(f"{code}: is not a subclass of midrib.nn.Network")
    _NETWORKS[code] = found


def build_network(spec: NetworkSpec) -> Network:
    """With random weights."""
    if spec.code and spec.code not in _NETWORKS:
        raise ModelError(
            f"this network is the class {spec.code}, and midrib imports no code on the word of a "
            "model or a run. Name its recipe with --recipe"
        )
    return _NETWORKS[spec.code or spec.kind](spec)


@torch.no_grad()
def run_network(network: Network, picture: Array) -> tuple[Array, ...]:
    """What the exported model would give for one picture."""
    device = next(network.parameters()).device
    training = network.training
    try:
        outputs = network.eval()(torch.tensor(np.array(picture[None]), device=device))
    finally:
        network.train(training)
    return tuple(each[0].cpu().numpy() for each in network.maps(outputs))
