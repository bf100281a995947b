"""Every output format, behind one table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from midrib.base import files
from midrib.base.arrays import Array
from midrib.base.errors import UsageError
from midrib.base.files import PathLike
from midrib.drawing import encode_png
from midrib.formats import geojson, graphml, rsml, svg, swc, tables, tiff
from midrib.reading import Picture
from midrib.skeleton import Skeleton
from midrib.skeleton.rendering import Colouring


class Format(NamedTuple):
    suffix: str
    encode: Callable[[Skeleton, Picture | None], bytes]  # the picture is there for the overlays


def _shades(values: Array) -> bytes:
    return encode_png(np.rint(values * np.float32(255)).astype(np.uint8))


def _overlay(colour: Colouring, skeleton: Skeleton, picture: Picture | None) -> bytes:
    return encode_png(skeleton.overlay(picture, colour=colour))


OVERLAYS: dict[str, Colouring] = {"overlay": "width", "strand-overlay": "strand"}
FORMATS = {
    **{
        name: Format(f".{name}.png", partial(_overlay, colour)) for name, colour in OVERLAYS.items()
    },
    "json": Format(".json", lambda s, _: s.to_json()),
    "skeleton": Format(".skeleton.png", lambda s, _: encode_png(s.pixels * np.uint8(255))),
    "strength": Format(".strength.png", lambda s, _: _shades(s.strength)),
    "radius": Format(".radius.tif", lambda s, _: tiff.encode(s)),
    "mask": Format(".mask.png", lambda s, _: encode_png(s.to_mask() * np.uint8(255))),
    "csv": Format(".branches.csv", lambda s, _: tables.encode_branches(s)),
    "svg": Format(".svg", lambda s, _: svg.encode(s)),
    "graphml": Format(".graphml", lambda s, _: graphml.encode(s)),
    "geojson": Format(".geojson", lambda s, _: geojson.encode(s)),
    "swc": Format(".swc", lambda s, _: swc.encode(s)),
    "rsml": Format(".rsml", lambda s, _: rsml.encode(s)),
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
