"""Pictures that scikit-image installs with itself, so that no download is needed."""

from importlib.util import find_spec
from pathlib import Path

from midrib.base.errors import MidribError

# By the model that suits them.
PHOTOGRAPHS = {
    "default": ("astronaut.png", "camera.png", "motorcycle_left.png", "horse.png"),
    "lines": ("retina.jpg",),
}
DARK_MASK = "horse.png"


def sample(name: str) -> Path:
    package = find_spec("skimage")  # found, not imported: that would take longer than the demo
    if package is None or package.origin is None:
        raise MidribError("the sample pictures come with scikit-image, which is not installed")
    return Path(package.origin).parent / "data" / name
