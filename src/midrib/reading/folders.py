"""Finding the pictures in a folder."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

PICTURES = frozenset(
    f".{ending}"
    for ending in (
        *("jpg", "jpeg", "jpe", "jfif", "png", "tif", "tiff", "btf", "tf8", "webp", "avif"),
        *("heic", "heif", "bmp", "gif", "jp2", "pbm", "pgm", "ppm"),
    )
)
FILMS = frozenset([".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm"])
# What file managers and midrib itself leave in a folder. macOS adds `._a.jpg` for `a.jpg`.
_LITTER = ("._", ".DS_Store", "Thumbs.db", "desktop.ini", ".midrib")


class Listing(NamedTuple):
    found: list[Path]
    passed_over: list[Path]


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURES and not path.name.startswith(".")


def list_files(folder: Path, endings: Collection[str] = PICTURES) -> Listing:
    """Those with the endings, in order and outside hidden folders, and all else that is there.

    A link to a folder is followed, unless it leads to one that has been seen.
    """
    listing, seen = Listing([], []), set()
    pending, linked = [folder], list[Path]()
    while pending or linked:  # links come last, so that a folder goes by its own name
        parent = pending.pop() if pending else linked.pop(0)
        try:
            entries = sorted(os.scandir(parent), key=lambda entry: entry.name)
        except OSError:
            listing.passed_over.append(parent)
            continue
        place = parent.resolve()
        # A link back up would bring in the folder's neighbours.
        if place in seen or place in folder.resolve().parents:
            listing.passed_over.append(parent)
            continue
        seen.add(place)
        below: list[Path] = []
        for entry in (each for each in entries if not each.name.startswith(_LITTER)):
            path = parent / entry.name
            if entry.name.startswith("."):
                listing.passed_over.append(path)
            elif os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                (linked if entry.is_symlink() else below).append(path)
            elif path.suffix.lower() in endings and (entry.is_symlink() or entry.is_file()):
                listing.found.append(path)
            else:
                listing.passed_over.append(path)
        pending += below[::-1]
    return listing


def name_some(paths: list[Path], folder: Path, most: int = 8) -> str:
    """A few by name, with each kind of file among them if there is room."""
    firsts = {path.suffix.lower(): path for path in reversed(paths)}
    shown = list(dict.fromkeys([*sorted(firsts.values()), *paths[:most]]))[:most]
    names = ", ".join(path.relative_to(folder).as_posix() for path in sorted(shown))
    return names + f" and {len(paths) - len(shown)} more" * (len(paths) > len(shown))
