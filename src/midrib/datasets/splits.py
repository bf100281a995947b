"""Which pictures train, validate and test."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from midrib.base.errors import DatasetError
from midrib.base.files import comparable, read_rows

_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def shuffled(names: Sequence[str], seed: int) -> list[str]:
    """An order that depends on the names and the seed alone, in any release of any library."""
    return sorted(
        names,
        key=lambda name: hashlib.sha256(f"{seed} {name}".encode(errors="surrogatepass")).digest(),
    )


def assign(photos: Sequence[Path], test: float, seed: int, listing: Path | None) -> dict[Path, str]:
    """From a list, or else from folders named after the splits, or else by chance."""
    if listing:
        given = _read_listing(listing)
        splits = {}
        for photo in photos:
            spellings = photo.as_posix(), photo.with_suffix("").as_posix(), photo.name, photo.stem
            found = [given[key] for key in map(comparable, spellings) if given[key]]
            if not found or len(found[0]) > 1:
                amount = "more than one" if found else "no"
                raise DatasetError(f"{listing}: gives {amount} split for {photo}")
            [splits[photo]] = found[0]
        return splits
    strays = [photo for photo in photos if photo.parts[0].casefold() not in _NAMES]
    if 0 < len(strays) < len(photos):
        more = f" and {len(strays) - 1} more" * (len(strays) > 1)
        raise DatasetError(
            f"{strays[0]}{more}: outside the folders train, val and test, where the other "
            "photographs are. Move each into one of them, or give every split with --split"
        )
    if not strays:
        return {photo: _NAMES[photo.parts[0].casefold()] for photo in photos}
    held = set(shuffled([photo.as_posix() for photo in photos], seed)[: round(test * len(photos))])
    return {photo: "test" if photo.as_posix() in held else "train" for photo in photos}


def _read_listing(listing: Path) -> dict[str, set[str]]:
    """For each cell, the splits named in its rows. So columns may come in any order."""
    given: dict[str, set[str]] = defaultdict(set)
    for row in read_rows(listing, DatasetError):
        splits = {_NAMES[cell] for cell in row if cell in _NAMES}
        for cell in row:
            given[cell.replace("\\", "/")] |= splits
    return given
