"""Pictures, stacks and films as people have them, read as their own tags say."""

from midrib.reading.calibration import Calibration
from midrib.reading.frame import MAX_PIXELS, Frame
from midrib.reading.opening import Picture, frames, read
from midrib.reading.planes import Planes

__all__ = ["MAX_PIXELS", "Calibration", "Frame", "Picture", "Planes", "frames", "read"]
