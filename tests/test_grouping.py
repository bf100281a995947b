"""Decoding with a network's word on extents and on which pixels belong together."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from shapes import distance_to_segment, iou, masks

import midrib
from midrib.geometry import outlines
from midrib.inference.decoding import decode
from midrib.inference.grouping import Grouping
from midrib.inference.maps import Maps
from midrib.recipes import Decoding
from midrib.skeleton.document import SkeletonDocument

SHAPE = 96, 192
BODY = distance_to_segment(SHAPE, (48, 30), (48, 160)) <= 14  # 158 from tip to tip


def decoded(stretches, apart=0, border=0, zoom=1):
    """Ridges along a body, as first column, last column and height. Its halves lie so far apart."""
    ridges = [
        h * np.exp(-(distance_to_segment(SHAPE, (48, a), (48, b)) ** 2) / 12)
        for a, b, h in stretches
    ]
    identity, between = np.zeros((24, 48, 2), np.float32), np.zeros((24, 48), np.float32)
    identity[:, 24:, 0], between[:, 23:25] = apart, border
    strength, shape = np.max(ridges, axis=0).astype(np.float32), (zoom * SHAPE[0], zoom * SHAPE[1])
    grouping = Grouping(np.float32(BODY), between, identity)
    maps = Maps(shape, SHAPE, strength, np.full_like(strength, 14 * zoom), grouping=grouping)
    return midrib.Skeleton(shape, decode(maps, Decoding()))


WHOLE, BROKEN = [(30, 160, 0.9)], [(30, 75, 0.9), (115, 160, 0.9)]


@pytest.mark.parametrize(
    ("stretches", "apart", "border", "count"),
    [(BROKEN, 0, 0, 1), (WHOLE, 2, 0, 1), (WHOLE, 4, 0, 2), (WHOLE, 0, 1, 1), (WHOLE, 2, 1, 2)],
)
def test_alike_parts_are_joined_and_unlike_ones_are_parted(stretches, apart, border, count):
    found = decoded(stretches, apart, border).objects
    assert [each.tip_to_tip_length for each in found] == pytest.approx(
        [158 / count] * count, abs=4.5
    )
    assert [each.area for each in found] == pytest.approx([BODY.sum() / count] * count, rel=0.04)


@pytest.mark.parametrize("stretches", [WHOLE, [(70, 120, 0.9)], [(30, 160, 0.3)]])
@pytest.mark.parametrize("zoom", [1, 5])
def test_tips_and_area_come_from_the_extent_however_the_ridge_fares(tmp_path, stretches, zoom):
    skeleton = decoded(stretches, zoom=zoom)
    [found] = skeleton.objects
    assert found.tip_to_tip_length == pytest.approx(158 * zoom, rel=0.015)
    assert found.area == pytest.approx(skeleton.to_mask().sum(), rel=0.02)
    assert (
        iou(skeleton.to_mask(), cv2.resize(np.float32(BODY), None, fx=zoom, fy=zoom) > 0.5) > 0.96
    )
    skeleton.save(tmp_path / "a.json")
    assert np.array_equal(midrib.Skeleton.load(tmp_path / "a.json").to_mask(), skeleton.to_mask())


def test_a_removed_object_takes_its_outline_along():
    left = decoded(WHOLE, 4).without(objects=[2]).to_mask()
    assert iou(left, BODY & (np.arange(SHAPE[1]) < 96)) > 0.93


@given(masks())
def test_an_outline_gives_back_its_mask_but_for_the_rim(mask):
    mask = np.pad(mask.repeat(5, 0).repeat(5, 1), 2)
    painted, rings = np.zeros_like(mask), outlines.of_mask(mask)
    if mask.any():
        outlines.paint(painted, rings)
    assert painted[ndimage.binary_erosion(mask)].all()
    assert not painted[~ndimage.binary_dilation(mask)].any()
    assert outlines.area(rings) == pytest.approx(mask.sum(), rel=0.25)


def test_a_ring_of_ridges_within_one_body_stays_a_ring():
    away = np.hypot(*(np.indices(SHAPE) - 48.0))
    strength = np.float32(0.9 * np.exp(-((away - 25) ** 2) / 12))
    grouping = Grouping(
        np.float32(away < 40), *(np.zeros(s, "f4") for s in ((24, 48), (24, 48, 2)))
    )
    maps = Maps(SHAPE, SHAPE, strength, np.full_like(strength, 14), grouping=grouping)
    [found] = midrib.Skeleton(SHAPE, decode(maps, Decoding())).objects
    assert (found.loops, found.length) == (1, pytest.approx(2 * np.pi * 25, rel=0.03))


@settings(max_examples=40)
@given(st.integers(0, 9999), st.sampled_from([(9, 12), (64, 80), (200, 170)]), st.booleans())
def test_any_maps_give_a_skeleton_that_saves_and_loads(seed, shape, grouped):
    rng = np.random.default_rng(seed)

    def noise(*sides):
        values = ndimage.gaussian_filter(rng.normal(size=sides), rng.choice([1, 2, 5]), axes=(0, 1))
        return np.float32(rng.uniform(-0.3, 0.7) + values / values.std() / 3).clip(0, 1)

    grouping = Grouping(noise(32, 40), noise(16, 20), 6 * noise(16, 20, 3)) if grouped else None
    maps = Maps(shape, (64, 80), noise(32, 40), 1 + 4 * noise(32, 40), grouping=grouping)
    skeleton = midrib.Skeleton(shape, decode(maps, Decoding(mend=4, overshoot=0.6, dots=grouped)))
    stored = SkeletonDocument.model_validate_json(skeleton.to_json())
    assert midrib.Skeleton._of_document(stored) == skeleton
    assert skeleton.to_mask().any() == bool(skeleton.objects) or shape == (9, 12)
