"""Matching photographs with their masks or tracings, by name."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from midrib.base.errors import DatasetError
from midrib.base.files import comparable
from midrib.datasets.tracings import ENDINGS, is_tracing
from midrib.reading.folders import is_picture, list_files, name_some

Words = tuple[str, ...]


@dataclass(frozen=True)
class Pairing:
    pairs: dict[Path, Path]
    unpaired: list[str]  # a message for each file that is left out


def pair_files(photographs: Path, masks: Path, suffix: str = "") -> Pairing:
    """`x.jpg` goes with `x.png`, `x_mask.png` or `mask-x.png`; else `img7.jpg` with `gt7.png`."""
    (pictures, others), (photo_files, unread) = list_files(masks), list_files(photographs)
    tracings = [
        path
        for path in others
        if path.is_file() and not path.name.startswith(".") and is_tracing(path)
    ]
    if photographs.resolve() == masks.resolve():
        pictures = _masks_among(photo_files)
    # Either folder may lie inside the other.
    if photographs.resolve() in (masks.resolve(), *masks.resolve().parents):
        photo_files = _without(photo_files, pictures)
    else:
        pictures = _without(pictures, photo_files)
    mask_files = [
        path for path in pictures + tracings if comparable(path.stem).endswith(comparable(suffix))
    ]

    claims: dict[Path, list[Path]] = defaultdict(list)
    by_words = _index(photo_files)
    for mask in mask_files:
        owners = _owners(mask, by_words)
        folder = mask.parent.relative_to(masks)
        beside = [path for path in owners if path.parent.relative_to(photographs) == folder]
        if len(beside or owners) > 1:
            raise DatasetError(f"{mask}: could belong to {owners[0]} or to {owners[1]}")
        for owner in beside or owners:
            claims[owner].append(mask)
    pairs = {photo: _only_mask(photo, claims[photo]) for photo in photo_files if photo in claims}
    pairs = pairs or _by_number(photo_files, mask_files)
    if not pairs:
        raise DatasetError(
            f"{masks}: no mask is named after a photograph in {photographs}, "
            "as x.png or x_mask.png is after x.jpg"
        )
    used = {*pairs.values(), *(mask for own in claims.values() for mask in own)}
    unpaired = [f"{path}: has no mask" for path in photo_files if path not in pairs]
    unpaired += [f"{path}: has no photograph" for path in mask_files if path not in used]
    if unread := [path for path in unread if path not in used]:
        unpaired.append(f"{photographs}: {name_some(unread, photographs)}, which are no pictures")
    return Pairing(pairs, unpaired)


def _words(path: Path) -> Words:
    return tuple(re.split(r"[\s_.-]+", comparable(path.stem)))


def _index(paths: list[Path]) -> dict[Words, list[Path]]:
    index: dict[Words, list[Path]] = defaultdict(list)
    for path in paths:
        index[_words(path)].append(path)
    return index


def _owners(mask: Path, by_words: dict[Words, list[Path]], spare_words: int = 0) -> list[Path]:
    """The photographs with the longest name that starts or ends the mask's."""
    words = _words(mask)
    for cut in range(spare_words, len(words)):
        keep = len(words) - cut
        for name, rest in (words[:keep], words[keep:]), (words[cut:], words[:cut]):
            # A further number names another picture: x_2_mask is not the mask of x.
            if name in by_words and not any(word.isdigit() for word in rest):
                return by_words[name]
    return []


def _masks_among(paths: list[Path]) -> list[Path]:
    by_words = _index(paths)
    return [
        path
        for path in paths
        if _owners(path, by_words, spare_words=1)
        or (path.suffix.lower() == ".png" and len(by_words[_words(path)]) > 1)
    ]


def _without(paths: list[Path], others: list[Path]) -> list[Path]:
    taken = {path.resolve() for path in others}
    return [path for path in paths if path.resolve() not in taken]


def _only_mask(photo: Path, masks: list[Path]) -> Path:
    """midrib's JSON comes before the pictures made from it, and a mask before other tracings."""
    ranks = [ENDINGS.index(each.suffix.lower()) if not is_picture(each) else 0.5 for each in masks]
    masks = [mask for mask, rank in zip(masks, ranks, strict=True) if rank == min(ranks)]
    if len(masks) > 1:
        raise DatasetError(
            f"{photo}: has several masks ({', '.join(mask.name for mask in masks)}). "
            "Say how the right ones end with --suffix, or move the others away"
        )
    return masks[0]


def _by_number(photos: list[Path], masks: list[Path]) -> dict[Path, Path]:
    """Pairs by the first number in each name, if that tells all files apart."""
    numbered = [
        {int(found[0]): path for path in paths if (found := re.search(r"\d+", path.stem))}
        for paths in (photos, masks)
    ]
    if [len(each) for each in numbered] != [len(photos), len(masks)]:
        return {}
    return {photo: numbered[1][n] for n, photo in numbered[0].items() if n in numbered[1]}
