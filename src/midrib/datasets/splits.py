"""Which pictures train, validate and test."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from midrib.errors import DatasetError
from midrib.files import read_text

_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def shuffled(names: Sequence[str], seed: int) -> list[str]:
    """An order that depends on the names and the seed alone, in any release of any library."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())


def assign(photos: Sequence[Path], test: float, seed: int, listing: Path | None) -> dict[Path, str]:
    """From a list, or else from folders named after the splits, or else by chance."""
    if listing:
        given = _read_listing(listing)
        splits = {}
        for photo in photos:
            spellings = photo.as_posix(), photo.with_suffix("").as_posix(), photo.name, photo.stem
            found = [given[key] for key in map(str.casefold, spellings) if key in given]
            if not found:
                raise DatasetError(f"{listing}: gives no split for {photo}")
            splits[photo] = found[0]
        return splits
    if all(photo.parts[0].casefold() in _NAMES for photo in photos):
        return {photo: _NAMES[photo.parts[0].casefold()] for photo in photos}
    held = set(shuffled([photo.as_posix() for photo in photos], seed)[: round(test * len(photos))])
    return {photo: "test" if photo.as_posix() in held else "train" for photo in photos}


def _read_listing(listing: Path) -> dict[str, str]:
    """Lines of a name and a split. Any other line, such as a header, is passed over."""
    lines = read_text(listing, DatasetError).casefold().splitlines()
    given: dict[str, str] = {}
    for line in lines:
        match = re.fullmatch(r'\s*"?(.+?)"?[\s,;|]+"?(\w+)"?[\s,;|]*', line)
        if match and match[2] in _NAMES:
            name, split = match[1].replace("\\", "/"), _NAMES[match[2]]
            if given.setdefault(name, split) != split:
                raise DatasetError(f"{listing}: puts {name} in both {given[name]} and {split}")
    return given
