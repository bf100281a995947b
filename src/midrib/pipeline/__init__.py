"""From a frame to its finished skeleton, as one value that can travel to a worker."""

from midrib.pipeline.methods import Detect, Held, Reload, Skeletonize
from midrib.pipeline.pipeline import Pipeline

__all__ = ["Detect", "Held", "Pipeline", "Reload", "Skeletonize"]
