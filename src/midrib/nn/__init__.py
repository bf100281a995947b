"""The networks, with their targets and losses, and their export."""

from midrib.nn.hifi import HiFiNetwork
from midrib.nn.lines import LinesNetwork
from midrib.nn.network import Network, normalise
from midrib.nn.ridge import RidgeNetwork
from midrib.nn.targets import Example

__all__ = ["Example", "HiFiNetwork", "LinesNetwork", "Network", "RidgeNetwork", "normalise"]
