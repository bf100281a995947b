"""A recipe that adapts a trained model to new data, at a size that suits the data's radii."""

import math
from collections.abc import Sequence

import numpy as np

from midrib.datasets import Label
from midrib.geometry.spine import Spine
from midrib.recipes import GRID, Recipe, RidgeSpec, read_schedule

_LEAST_RADIUS = 1.5  # working pixels, which most of a skeleton must keep to be seen at all
_TYPICAL_RADIUS = 3.0  # working pixels that a thin structure's median radius is scaled to
_LARGEST_SCALE = 2.0
_WIDEST_LINE, _SHORTEST_LINE = 0.025, 6  # of the picture's diagonal; in its own widths
_CROP_RADII, _CROP_RANGE = 16, (224, 448)  # a typical crop's side, in thick radii and in pixels


def is_thin(labels: Sequence[Label], tight_tolerance: bool) -> bool:
    """Whether these are lines: narrow for their pictures, and long for their widths."""
    shares, slenderness = [], []
    for label in labels:
        if label.radii is not None:
            spine = Spine.of(label.points, label.radii).thinned()
            pieces, widths = spine.trace.pixel_pieces, 2 * spine.radii.clip(0.5)
            shares.append(widths / math.hypot(*label.shape))
            slenderness.append(np.bincount(pieces, 1 / widths)[pieces])
    if not shares:  # tracings with no radii
        return tight_tolerance
    share, slender = (np.median(np.concatenate(each)) for each in (shares, slenderness))
    return bool(share < _WIDEST_LINE and slender > _SHORTEST_LINE)


def fine_tuning_recipe(base: Recipe, labels: Sequence[Label]) -> Recipe:
    lines = base.sizing.mode == "lines"
    settings = base.model_dump() | read_schedule("fine-tune-lines" if lines else "fine-tune")
    settings["description"] = f"Fine-tuned from: {base.description}"
    if lines:  # it picks each picture's scale itself
        return Recipe.model_validate(settings)
    if not isinstance(base.network, RidgeSpec):  # it has no new decoder that needs a high rate
        settings["schedule"] |= {"rate": 1e-4, "backbone_rate": 0.5}
    elif base.network.instances:
        settings["augment"] |= {"paste": 0.15, "staged": 0.1, "touching": 0.7}
    sized = [(label.radii, label.shape) for label in labels if label.radii is not None]
    if sized:
        seen = np.concatenate([radii * base.sizing.factor(*shape) for radii, shape in sized])
        if (
            base.sizing.tile
            or np.percentile(seen, 25) < _LEAST_RADIUS
            or np.median(seen) < _TYPICAL_RADIUS
        ):
            thin, typical, thick = np.percentile(
                np.concatenate([r for r, _ in sized]), [25, 50, 95]
            )
            scale = min(max(_TYPICAL_RADIUS / typical, _LEAST_RADIUS / thin), _LARGEST_SCALE)
            crop = GRID * math.ceil(np.clip(_CROP_RADII * thick * scale, *_CROP_RANGE) / GRID)
            settings["sizing"] = {"scale": round(scale, 3), "tile": crop + crop // 2}
            if base.decoding.scale < 1:  # thin structures lie too close together for that
                del settings["decoding"]
            settings["augment"] |= {"paste": 0, "staged": 0}
            if "instances" in settings["network"]:  # identities do not carry from tile to tile
                settings["network"]["instances"] = False
            # What is this thin is seen from above, so it has no upright.
            settings["augment"] |= {"crop": (round(0.7 * crop), 2 * crop), "quarter_turns": True}
    return Recipe.model_validate(settings)
