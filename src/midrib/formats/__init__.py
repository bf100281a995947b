"""Every output format, behind one table."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from midrib import files, images
from midrib.arrays import Array
from midrib.errors import UsageError
from midrib.files import PathLike
from midrib.formats import geojson, graphml, svg, swc, tables
from midrib.images import Picture
from midrib.skeleton import Skeleton


class Format(NamedTuple):
    suffix: str
    encode: Callable[[Skeleton, Picture | None], bytes]  # the picture is there for the overlay


def _shades(values: Array) -> bytes:
    return images.encode_png(images.to_bytes(values))


FORMATS = {
    "overlay": Format(".overlay.png", lambda s, picture: images.encode_png(s.overlay(picture))),
    "json": Format(".json", lambda s, _: s.to_json()),
    "skeleton": Format(".skeleton.png", lambda s, _: _shades(s.pixels)),
    "strength": Format(".strength.png", lambda s, _: _shades(s.strength)),
    "radius": Format(".radius.tif", lambda s, _: images.encode_tiff(s.radius)),
    "mask": Format(".mask.png", lambda s, _: _shades(s.to_mask())),
    "csv": Format(".branches.csv", lambda s, _: tables.encode_branches(s)),
    "svg": Format(".svg", lambda s, _: svg.encode(s)),
    "graphml": Format(".graphml", lambda s, _: graphml.encode(s)),
    "geojson": Format(".geojson", lambda s, _: geojson.encode(s)),
    "swc": Format(".swc", lambda s, _: swc.encode(s)),
}


def export(skeleton: Skeleton, path: PathLike, picture: Picture | None = None) -> None:
    """Write a skeleton in the format that the path's ending names, such as `horse.svg`.

    Args:
        skeleton: what to write.
        path: ends as the command's files do: `.overlay.png`, `.branches.csv`, `.swc` and so on.
        picture: the background of an overlay.
    """
    for each in FORMATS.values():
        if f".{Path(path).name.lower()}".endswith(each.suffix):
            return files.write(Path(path), each.encode(skeleton, picture))
    endings = ", ".join(each.suffix for each in FORMATS.values())
    raise UsageError(f"{path}: must end in one of {endings}")
