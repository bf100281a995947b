"""What Pillow reads: still and animated pictures, other than TIFF."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from midrib.base.arrays import Array, Shape
from midrib.base.errors import ImageError, needs_extra
from midrib.reading.frame import Frame, Samples, checked, require_size, upright
from midrib.reading.planes import CutOffError, Planes, require_count
from midrib.reading.shades import scaled

# By their plugins. Pillow would hand some other formats to outside programs.
_FORMATS = ("Jpeg", "Png", "WebP", "Bmp", "Gif", "Ppm", "Jpeg2K", "Avif")
HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"hevx", b"mif1", b"msf1")


def picture_frames(path: Path, planes: Planes) -> Iterator[Frame]:
    name = str(path)
    with _opened(path) as image:
        # A phone's photograph may hold further, smaller pictures; that is no film.
        if image.format in ("MPO", "HEIF") or not getattr(image, "is_animated", False):
            planes.chosen_frames(1, name)
            turn, decode = _orientation(image), partial(_decode_file, path, planes)
            yield Frame(name, _shape(image), decode, dpi=_dpi(image), orientation=turn)
        else:
            yield from _animation(image, planes, name)


def image_frame(image: Image.Image, planes: Planes) -> Frame:
    name = str(getattr(image, "filename", "")) or "the image"
    require_size(image.size, name)
    image.load()  # which turns a TIFF upright
    decode = partial(_decode, image, planes, name)
    return Frame(name, _shape(image), decode, dpi=_dpi(image), orientation=_orientation(image))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Not by `Image.open`, which warns of sizes below our limit."""
    with path.open("rb") as file:
        start = file.read(32)
        file.seek(0)
        if start[8:12] in HEIF_BRANDS and b"avif" not in start:
            with needs_extra("heic", f"{path}: "):
                from pillow_heif import HeifImageFile
            image: Image.Image = HeifImageFile(file)
        else:
            for plugin in _FORMATS:
                import_module(f"PIL.{plugin}ImagePlugin")
                factory, accepts = Image.OPEN[plugin.upper().replace("2K", "2000")]
                if accepts and accepts(start) is True:
                    break
            else:
                raise ImageError(f"{path}: is not a picture in a format that midrib reads")
            image = factory(file, str(path))
        require_size(image.size, str(path))
        yield image


def _animation(image: Image.Image, planes: Planes, name: str) -> Iterator[Frame]:
    require_count(count := getattr(image, "n_frames", 1), name)
    chosen, seconds = planes.chosen_frames(count, name), 0.0
    for index in range(chosen[-1] + 1):
        try:
            image.seek(index)
            image.load()
        except (OSError, EOFError, SyntaxError) as error:
            raise CutOffError(name, index) from error
        if index in chosen:
            held = partial(Samples, *_decode(image, planes, name))
            yield Frame(name, _shape(image), held, index=index, time=seconds, moving=True)
        seconds += image.info.get("duration", 0) / 1000


def _orientation(image: Image.Image) -> int:
    # A PNG would decode all its pixels, in case the tag follows them.
    read = Image.Image.getexif if image.format == "PNG" else type(image).getexif
    tag = read(image).get(ExifTags.Base.Orientation)
    return int(tag) if tag and tag in range(9) else 1


def _shape(image: Image.Image) -> Shape:
    return image.size if _orientation(image) > 4 else (image.height, image.width)


def _dpi(image: Image.Image) -> tuple[float, float] | None:
    if "dpi" not in image.info:
        return None
    x, y = (
        round(float(each), 1) for each in image.info["dpi"]
    )  # a PNG counts whole pixels a metre
    return (y, x) if _orientation(image) > 4 else (x, y)


def _decode_file(path: Path, planes: Planes) -> Samples:
    with _opened(path) as image:
        if image.format == "PNG" and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):  # type: ignore[attr-defined]
            return _decode_deep_png(path, image, planes)
        return _decode(image, planes, str(path))


def _decode(image: Image.Image, planes: Planes, name: str) -> Samples:
    turn, mode = _orientation(image), image.mode
    if not mode.startswith(("I", "F")):
        mode = "RGBA" if image.has_transparency_data else "L" if mode in ("1", "L") else "RGB"
    values = upright(
        np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode))), turn
    )
    opacity = values[..., 3] if mode == "RGBA" else None
    indices = upright(np.asarray(image), turn) if image.mode == "P" else None
    return checked(Samples(planes.of_colour(values[..., :3], name), opacity, None, indices), name)


def _decode_deep_png(path: Path, image: Image.Image, planes: Planes) -> Samples:
    """Pillow keeps only the high byte of 16-bit colour, which leaves a 12-bit picture black."""
    from imagecodecs import png_decode

    image.load()  # names the cause if the file is cut off
    values: Array = upright(png_decode(path.read_bytes()), _orientation(image))
    opacity = None
    if values.shape[2] != 3:
        values, opacity = values[..., :-1], scaled(values[..., -1], 0, 65535)
    return checked(Samples(planes.of_colour(values, str(path)), opacity), str(path))
