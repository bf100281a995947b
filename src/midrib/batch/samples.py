"""Pictures that scikit-image installs with itself, so that no download is needed."""

from importlib.util import find_spec
from pathlib import Path

from midrib.base.errors import MidribError

_SAMPLES = {
    "default": ("astronaut.png", "camera.png", "motorcycle_left.png", "horse.png"),
    "lines": ("retina.jpg",),
}


def sample_pictures() -> dict[str, list[Path]]:
    """By the model that suits them."""
    package = find_spec("skimage")  # found, not imported: that would take longer than the demo
    if package is None or package.origin is None:
        raise MidribError("the sample pictures come with scikit-image, which is not installed")
    folder = Path(package.origin).parent / "data"
    return {model: [folder / name for name in names] for model, names in _SAMPLES.items()}
