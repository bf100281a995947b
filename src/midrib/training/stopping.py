"""Ending a run on Ctrl-C or SIGTERM: soon, and only where its state is whole."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from torch import nn


@dataclass
class Stop:
    wanted: bool = False

    def check(self, *_: object) -> None:
        if self.wanted:
            raise KeyboardInterrupt

    @contextmanager
    def watching(self, *networks: nn.Module) -> Iterator[None]:
        """Check at every layer, forwards and backwards: one step can take a CPU a minute."""
        with ExitStack() as hooks:
            for layer in (each for network in networks for each in network.modules()):
                hooks.enter_context(layer.register_forward_pre_hook(self.check))
                for weights in layer.parameters(recurse=False):
                    if weights.requires_grad:
                        hooks.enter_context(weights.register_hook(self.check))
            yield


@contextmanager
def stop_requests() -> Iterator[Stop]:
    """The signals only set a flag."""
    stop = Stop()
    with handling(lambda *_: setattr(stop, "wanted", True)):
        yield stop


@contextmanager
def handling(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {each: signal.signal(each, handler) for each in signals}
    try:
        yield
    finally:
        for each, before in previous.items():
            signal.signal(each, before)
