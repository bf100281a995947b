"""The skeletons of the objects in a photograph, with their thickness, as a graph."""

import os
from contextlib import nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

from midrib.base.errors import MidribError as MidribError
from midrib.base.errors import needs_extra

if TYPE_CHECKING:
    from midrib.evaluation.evaluate import evaluate as evaluate
    from midrib.evaluation.scores import Score as Score
    from midrib.formats import export as export
    from midrib.inference.detector import Detector as Detector
    from midrib.inference.detector import detect as detect
    from midrib.inference.detector import load as load
    from midrib.pipeline.tracking import track as track
    from midrib.reading import Frame as Frame
    from midrib.reading import frames as frames
    from midrib.skeleton import Branch as Branch
    from midrib.skeleton import Node as Node
    from midrib.skeleton import Object as Object
    from midrib.skeleton import Skeleton as Skeleton
    from midrib.skeleton import Strand as Strand
    from midrib.skeleton import skeletonize as skeletonize
    from midrib.training.trainer import train as train

__version__ = "0.3.0"

# Each library reads its switch once, as it starts, and workers inherit them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Imported on first use, so that the command starts at once and only training loads torch.
_HOMES = {
    **dict.fromkeys(["detect", "load", "Detector"], "inference.detector"),
    **dict.fromkeys(["skeletonize", "Skeleton", "Branch", "Node", "Object", "Strand"], "skeleton"),
    **dict.fromkeys(["frames", "Frame"], "reading"),
    "track": "pipeline.tracking",
    "export": "formats",
    "evaluate": "evaluation.evaluate",
    "Score": "evaluation.scores",
    "train": "training.trainer",
}
__all__ = ["MidribError", *(name for name in _HOMES if name != "train")]  # it needs an extra


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'midrib' has no attribute '{name}'")
    with needs_extra("train") if name == "train" else nullcontext():
        return getattr(import_module(f"midrib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
