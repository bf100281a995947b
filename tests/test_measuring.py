import numpy as np
import pytest
from shapes import iou, ring, rod, star
from skimage import data

import midrib
from midrib.reading import Calibration
from midrib.reading.masks import read_mask


@pytest.mark.parametrize("width", [6, 11, 20, 41])
def test_a_rod_at_any_angle(width):
    for degrees in [*range(0, 180, 7), 45, 90, 135]:
        [found] = midrib.skeletonize(rod(150, width, degrees)).objects
        [branch] = found.branches
        assert branch.length == pytest.approx(150, rel=0.02), degrees
        assert branch.mean_width == pytest.approx(width, abs=1), degrees
        assert found.tip_to_tip_length == pytest.approx(150 + width, rel=0.02), degrees
        assert (branch.orientation - degrees + 90) % 180 == pytest.approx(90, abs=1)
        assert branch.tortuosity == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("radius", "width"), [(15, 5), (40, 3), (40, 14), (100, 30)])
def test_a_ring(radius, width):
    [found] = midrib.skeletonize(ring(radius, width)).objects
    [branch] = found.branches
    assert (found.loops, found.ends, found.junctions) == (1, 0, 0)
    assert branch.length == pytest.approx(2 * np.pi * radius, rel=0.02)
    assert branch.mean_width == pytest.approx(width, abs=1)


@pytest.mark.parametrize("thickness", [1, 2, 3])
def test_thin_strokes_keep_their_length(thickness):
    bar = np.pad(np.ones((thickness, 100), bool), 3)
    for mask in bar, bar.T, *(rod(99, thickness, degrees) for degrees in (10, 30, 45, 70)):
        [found] = midrib.skeletonize(mask).objects
        assert [branch.length for branch in found.branches] == pytest.approx([99], abs=3)
    assert midrib.skeletonize(bar).branches[0].median_width == thickness


@pytest.mark.parametrize("grain", [0, 1, 2])
def test_a_ragged_star_has_five_ends_and_no_loop(grain):
    for seed in range(12):
        [found] = midrib.skeletonize(star(2, seed, grain)).objects
        assert (found.ends, found.loops) == (5, 0), seed


@pytest.mark.parametrize("radius", [4, 15, 60, 200])
def test_a_disc_keeps_its_centre(radius):
    mask = np.hypot(*(np.indices((2 * radius + 9,) * 2) - radius - 4)) <= radius
    skeleton = midrib.skeletonize(mask)
    assert np.argwhere(skeleton.pixels).tolist() == [[radius + 4] * 2]
    assert skeleton.radius.max() == pytest.approx(radius, abs=0.5)


@pytest.mark.parametrize(
    "mask",
    [star(), rod(100, 12, 33), ring(40, 14), ~data.horse(), np.pad(np.ones((60, 90), bool), 4)],
    ids=["star", "rod", "ring", "horse", "rectangle"],
)
def test_a_mask_is_rebuilt_from_its_skeleton(mask):
    assert iou(midrib.skeletonize(mask).to_mask(), mask) >= 0.95


def test_real_masks_are_rebuilt(real_data):
    masks = [read_mask(path).values for path in sorted((real_data / "horses/masks").iterdir())[::5]]
    assert np.mean([iou(midrib.skeletonize(mask).to_mask(), mask) for mask in masks]) >= 0.95


@pytest.mark.parametrize("shape", [(1, 1), (30, 40)])
def test_an_empty_mask_gives_an_empty_result(shape):
    skeleton = midrib.skeletonize(np.zeros(shape, np.uint8)).prune(5, significance=0.1)
    assert skeleton.objects == skeleton.branches == skeleton.nodes == []
    assert skeleton.radius.shape == shape
    assert not skeleton.to_mask().any()


def test_specks_and_pinholes_go_unless_asked_for():
    mask = rod(60, 20, 0)
    mask[44:47, 44:47], mask[2:5, 2:5] = False, True
    assert [each.loops for each in midrib.skeletonize(mask).objects] == [0]
    assert [each.loops for each in midrib.skeletonize(mask, min_size=0).objects] == [0, 1]


def test_touching_labels_stay_apart():
    labels = np.zeros((12, 40), np.uint16)
    labels[0], labels[1], labels[2:9, 2:-2] = 700, 3, 41
    labels[5, 20] = 9  # a speck inside another object is no pinhole
    found = midrib.skeletonize(labels, min_size=0).objects
    assert [(each.label, each.area) for each in found] == [(3, 40), (9, 1), (41, 251), (700, 40)]
    assert [each.touches_border for each in found] == [True, False, False, True]
    assert found[0].length == found[3].length == pytest.approx(39)


def test_units_scale_measurements_but_not_pruning():
    pixels = midrib.skeletonize(star())
    physical = midrib.skeletonize(star(), pixel_size="0.2mm")
    assert physical.units == "mm"
    for name, power in ("length", 1), ("tip_to_tip_length", 1), ("area", 2):
        expected = getattr(pixels.objects[0], name) * 0.2**power
        assert getattr(physical.objects[0], name) == pytest.approx(expected)
    assert np.array_equal(physical.radius, pixels.radius)
    assert physical.prune(50).objects[0].ends == 5


@pytest.mark.parametrize("text", ["0.2um", " .2 UM ", "0,2\N{MICRO SIGN}m", "2e-1 microns/px"])
def test_pixel_sizes_as_people_type_them(text):
    assert Calibration.parse(text) == Calibration(0.2, 0.2, "um")


@pytest.mark.parametrize("text", ["0.2", "mm", "-1mm", "0mm", "1,234mm", "2 furlongs", "nanmm"])
def test_unclear_pixel_sizes_are_refused(text):
    with pytest.raises(midrib.MidribError, match="pixel size"):
        Calibration.parse(text)
