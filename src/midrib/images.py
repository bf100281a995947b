"""Pictures as people have them, read as a viewer shows them."""

import io
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from midrib.arrays import Array, Shape
from midrib.errors import ImageError
from midrib.files import PathLike, reason

Picture = PathLike | Image.Image | Array

MAX_PIXELS = 160_000_000
SUFFIXES = frozenset(
    [
        ".bmp",
        ".gif",
        ".jfif",
        ".jp2",
        ".jpe",
        ".jpeg",
        ".jpg",
        ".pbm",
        ".pgm",
        ".png",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
        ".avif",
    ]
)
# Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# A JPEG's reduced decoding stays this many times as wide as needed, so that resizing it hardly
# differs from resizing the whole.
_SPARE_DETAIL = 2


class Stored(NamedTuple):
    values: Array  # (H, W, channels), upright. It may be the caller's own.
    palette_indices: Array | None = None  # (H, W)


@dataclass(frozen=True)
class KeptFile:
    """A path whose picture is decoded only once, however often it is read."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @cached_property
    def stored(self) -> Stored:
        return read_stored(self.path)


def is_picture(path: Path) -> bool:
    """By its name. Hidden files are not: macOS leaves a `._name.jpg` beside each picture."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def pictures_under(folder: Path) -> list[Path]:
    """Every picture in a folder and below it, in order, outside hidden folders."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += filter(is_picture, (Path(parent, name) for name in sorted(names)))
    return found


def name_of(picture: Picture) -> str:
    if isinstance(picture, str | os.PathLike):
        return os.fspath(picture)
    return str(getattr(picture, "filename", "")) or "the image"


def read_rgb(picture: Picture) -> Array:
    """An (H, W, 3) uint8 array, with white behind whatever is transparent."""
    values = read_values(picture)
    colour, alpha = split_alpha(values)
    colour = to_bytes(colour)
    if colour.shape[2] == 1:
        colour = cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB)
    if alpha is not None and alpha.min() < 255:
        weight = alpha.astype(np.float32) / 255
        colour = cv2.blendLinear(colour, np.full_like(colour, 255), weight, 1 - weight)
    return np.ascontiguousarray(colour)


def read_reduced(picture: Picture, factor: Callable[[int, int], float]) -> tuple[Array, Shape]:
    """As `read_rgb`, with the full shape, for a caller that will scale it by `factor(*shape)`.

    A large JPEG file then comes at a half, a quarter or an eighth of its size, far sooner.
    """
    if isinstance(picture, str | os.PathLike):
        with _reading(name_of(picture)):
            if is_jpeg(picture) and (reduced := _decode_reduced(Path(picture), factor)):
                return reduced
    whole = read_rgb(picture)
    return whole, (whole.shape[0], whole.shape[1])


def read_values(picture: Picture) -> Array:
    return read_stored(picture).values


def read_stored(picture: Picture) -> Stored:
    """The numbers that a picture holds, in their own type and range."""
    name = name_of(picture)
    if isinstance(picture, KeptFile):
        return picture.stored
    if isinstance(picture, str | os.PathLike):
        with _reading(name):
            stored = _decode_file(Path(picture))
    elif isinstance(picture, Image.Image):
        with _reading(name):
            stored = _decode(picture)
    elif isinstance(picture, np.ndarray):
        stored = Stored(picture)
    else:
        raise ImageError(f"expected a path, a PIL image or an array, not {type(picture).__name__}")
    return Stored(_checked(stored.values, name), stored.palette_indices)


def is_jpeg(picture: Picture) -> bool:
    if isinstance(picture, str | os.PathLike):
        with Path(picture).open("rb") as file:
            return file.read(2) == b"\xff\xd8"
    return getattr(picture, "format", None) == "JPEG"


def shape_of(path: Path) -> Shape:
    """The upright height and width, from the header alone where Pillow knows the format."""
    with _reading(str(path)):
        try:
            with Image.open(path, formats=_FORMATS) as image:
                return _upright_shape(image)
        except UnidentifiedImageError:
            height, width = read_values(path).shape[:2]
            return height, width


def orientation(image: Image.Image) -> int:
    tag = image.getexif().get(ExifTags.Base.Orientation)
    return int(tag) if tag and tag in range(9) else 1


def orientation_of(path: Path) -> int:
    """The EXIF orientation of a file: 1 for upright, above 4 for a quarter turn."""
    with _reading(str(path)):
        try:
            with Image.open(path, formats=_FORMATS) as image:
                return orientation(image)
        except UnidentifiedImageError:
            return 1


def split_alpha(values: Array) -> tuple[Array, Array | None]:
    """The colour channels, and the opacity from 0 to 255 if there is one."""
    if values.shape[2] in (2, 4):
        return values[..., :-1], to_bytes(values[..., -1])
    return values, None


def full_scale(values: Array) -> float:
    """White, by the range that the values use: 0..1, or 8, 10, 12, 14 or 16 bits."""
    if values.dtype == np.uint8:
        return 255
    high = float(values.max())
    if values.dtype.kind == "f" and high < 2:  # 0..1, which a filter may have overshot
        return 1
    return next((top for top in (1, 255, 1023, 4095, 16383, 65535) if high <= top), high)


def to_bytes(values: Array) -> Array:
    if values.dtype in (np.uint8, bool):
        return values * np.uint8(255) if values.dtype == bool else values
    low, high = float(values.min()), float(values.max())
    if low >= -0.25 * high:  # else it is truly signed, and no overshoot
        low, high = 0, full_scale(values)
    scaled = (values.astype(np.float32) - low) * (255 / (high - low or 1))
    return np.asarray(np.rint(scaled, out=scaled).clip(0, 255).astype(np.uint8))


def resize(values: Array, shape: Shape) -> Array:
    if values.shape[:2] == shape:
        return values
    shrinks = shape[0] * shape[1] < values.shape[0] * values.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return cv2.resize(values, shape[::-1], interpolation=method)


def encode_png(values: Array) -> bytes:
    """OpenCV's encoder, several times faster than Pillow's, and at its fastest with this filter."""
    stored = cv2.cvtColor(values, cv2.COLOR_RGB2BGR) if values.ndim == 3 else values
    return cv2.imencode(".png", stored, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP])[
        1
    ].tobytes()


def encode_tiff(values: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(values).save(buffer, "TIFF", compression="tiff_adobe_deflate")
    return buffer.getvalue()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of broken metadata, and of sizes below our limit
            yield
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except UnidentifiedImageError as error:
        raise ImageError(f"{name}: is not a picture in a format that midrib reads") from error
    except Exception as error:  # decoders raise every kind of error on a damaged file
        raise ImageError(f"{name}: cannot be read: {reason(error)}") from error


def _upright_shape(image: Image.Image) -> Shape:
    turned = image.format != "TIFF" and orientation(image) > 4
    return image.size if turned else (image.height, image.width)


def _decode_reduced(path: Path, factor: Callable[[int, int], float]) -> tuple[Array, Shape] | None:
    """None if the JPEG is too small to gain from it."""
    with Image.open(path, formats=["JPEG"]) as image:
        _limit(image.size, str(path))
        shape, (width, height) = _upright_shape(image), image.size
        share = _SPARE_DETAIL * factor(*shape)
        drafted = image.draft(None, (int(width * share) + 1, int(height * share) + 1))
        if not drafted or image.size == (width, height):
            return None
        if drafted[1][2:] == image.size:
            return read_rgb(image), shape
        # Its last row and column reach past the picture, which would pull all points inwards.
        return read_rgb(image.resize(image.size, Image.Resampling.BILINEAR, drafted[1])), shape


def _decode_file(path: Path) -> Stored:
    with path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_MARKS
    if is_tiff and (values := _decode_deep_tiff(path)) is not None:
        return Stored(values)
    with Image.open(path, formats=_FORMATS) as image:
        # A phone's JPEG may hold a second, smaller picture; that is no stack.
        if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
            raise _stack(path)
        _limit(image.size, str(path))
        if image.format == "PNG" and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
            return Stored(_decode_deep_png(path, image))
        return _decode(image)


def _decode(image: Image.Image) -> Stored:
    _limit(image.size, name_of(image))
    if orientation(image) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        return Stored(np.asarray(image))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    values = np.asarray(image if image.mode == mode else image.convert(mode))
    return Stored(values, np.asarray(image) if image.mode == "P" else None)


def _decode_deep_png(path: Path, image: Image.Image) -> Array:
    """Pillow keeps only the high byte of 16-bit colour, which leaves a 12-bit picture black."""
    image.load()  # names the cause if the file is cut off
    stored = np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED))
    return _upright(stored[..., [2, 1, 0, 3][: stored.shape[2]]], orientation(image))


def _decode_deep_tiff(path: Path) -> Array | None:
    """A TIFF of more than 8 bits, which Pillow narrows or refuses; None for any other."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        if file.series[0].size > page.size or sum(not p.is_reduced for p in file.pages) > 1:  # type: ignore[union-attr]
            raise _stack(path)
        _limit((page.imagelength, page.imagewidth), str(path))
        if page.bitspersample <= 8:
            return None
        values = page.asarray()
        if page.axes.startswith("S"):
            values = np.moveaxis(values, 0, -1)
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            values = values.max() - values
        return _upright(values, int(page.tags.valueof("Orientation", 1)))


def _upright(values: Array, exif_orientation: int) -> Array:
    if exif_orientation > 4:
        values = values.swapaxes(0, 1)
    rows = -1 if exif_orientation in (3, 4, 7, 8) else 1
    columns = -1 if exif_orientation in (2, 3, 6, 7) else 1
    return values[::rows, ::columns]


def _checked(values: Array, name: str) -> Array:
    if values.ndim == 2:
        values = values[..., None]
    if values.ndim != 3 or values.shape[2] > 4 or not values.size:
        raise ImageError(
            f"{name}: has shape {values.shape}; expected (height, width), "
            "or (height, width, channels) with 1 to 4 channels"
        )
    if values.dtype.kind not in "buif":
        raise ImageError(f"{name}: holds {values.dtype} values; expected numbers")
    _limit(values.shape[:2], name)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise ImageError(f"{name}: holds NaN or infinite values")
    return values


def _limit(sides: tuple[int, ...], name: str) -> None:
    if sides[0] * sides[1] > MAX_PIXELS:
        raise _too_large(name)


def _too_large(name: str) -> ImageError:
    return ImageError(f"{name}: is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def _stack(path: Path) -> ImageError:
    return ImageError(f"{path}: is a stack of several pages or frames; save each as its own file")
