"""One row for each individual, and the length that a tape would give."""

import cv2
import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapes import length_of, rectangle, ring, rod, star, stroke

import midrib

ALONG = np.linspace(0, 1, 300)


def tapes(parts):
    return sorted(each.tip_to_tip_length for each in parts)


@pytest.mark.parametrize("angle", [30, 45, 60, 90])
@pytest.mark.parametrize("width", [5, 12])
def test_two_lines_that_cross_have_one_junction_and_are_two_strands(angle, width):
    for turn in range(0, 90, 15):
        skeleton = midrib.skeletonize(
            rod(150, width, turn, 190) | rod(120, width, turn + angle, 190)
        )
        assert [(each.junctions, each.ends) for each in skeleton.objects] == [(1, 4)], turn
        assert tapes(skeleton.strands) == pytest.approx([120 + width, 150 + width], rel=0.025), turn


def test_a_curve_that_crosses_itself_is_one_strand_measured_all_the_way_round():
    turn = 3.4 * (2 * ALONG - 1) / 1.5
    points = np.column_stack(
        [90 - 45 * np.cos(1.4 * turn), 110 + 18 * turn - 45 * np.sin(1.4 * turn)]
    )
    skeleton = midrib.skeletonize(stroke(points, 8, (160, 220)))
    assert skeleton.objects[0].loops == 1
    assert tapes(skeleton.strands) == pytest.approx([length_of(points) + 8], rel=0.02)
    assert tapes(skeleton.objects) == pytest.approx(tapes(skeleton.strands))


@pytest.mark.parametrize("degrees", range(5, 90, 6))
def test_a_line_with_a_rough_outline_is_one_strand(degrees):
    turn = 2.5 * ALONG
    arc = stroke(
        np.column_stack([230 - 170 * np.sin(turn), 230 + 170 * np.cos(turn)]), 7, (460,) * 2
    )
    motion = cv2.getRotationMatrix2D((230, 230), degrees, 1)
    turned = cv2.warpAffine(np.uint8(arc), motion, arc.shape, flags=cv2.INTER_NEAREST) > 0
    assert tapes(midrib.skeletonize(turned).strands) == pytest.approx([432], rel=0.02)


def test_two_worms_that_touch_tip_to_tip_are_two_strands():
    mask = np.zeros((120, 240), np.uint8)
    cv2.ellipse(mask, ((65, 40), (110, 11), 0), 1, -1)
    cv2.ellipse(mask, ((160, 68), (110, 11), 33), 1, -1)
    skeleton = midrib.skeletonize(mask > 0)
    assert len(skeleton.objects) == 1
    assert tapes(skeleton.strands) == pytest.approx([107, 107], abs=6)


def test_a_coil_whose_tip_rests_on_its_flank():
    turn = 2 * np.pi * ALONG * 0.97
    points = np.vstack(
        [[(20, 10)], np.column_stack([55 - 35 * np.cos(turn), 70 + 35 * np.sin(turn)])]
    )
    [found] = midrib.skeletonize(stroke(points, 9, (100, 120))).objects
    assert found.tip_to_tip_length == pytest.approx(length_of(points) + 9, rel=0.08)


@pytest.mark.parametrize("period", [16, 30])
def test_a_tight_wave_keeps_its_length(period):
    points = np.column_stack(
        [20 + period / 3 * np.sin(ALONG * 2 * np.pi * 160 / period), 10 + 160 * ALONG]
    )
    [found] = midrib.skeletonize(stroke(points, 2.5, (40, 180))).objects
    assert found.length == pytest.approx(length_of(points), rel=0.04)


@pytest.mark.parametrize("sides", [(200, 100), (100, 40), (90, 60), (150, 12)])
def test_a_rectangle_is_measured_to_the_middle_of_each_end(sides):
    for degrees in range(0, 91, 9):
        [found] = midrib.skeletonize(rectangle(*sides, degrees)).objects
        [branch] = found.branches
        assert found.tip_to_tip_length == pytest.approx(sides[0], rel=0.02), degrees
        assert branch.mean_width == pytest.approx(sides[1], abs=1.2), degrees


@pytest.mark.parametrize("degrees", [10, 25, 35, 70])
def test_a_slanted_thin_line_has_its_width(degrees):
    assert midrib.skeletonize(rod(100, 3, degrees)).branches[0].mean_width == pytest.approx(
        3, abs=0.25
    )


def tree():
    """A trunk up the middle, with side branches at 45 and 90 degrees; the first forks."""
    lines = [
        [(100, 100), (60, 60)],
        [(60, 60), (30, 55)],
        [(60, 60), (55, 30)],
        [(140, 100), (140, 160)],
    ]
    sides = np.any([stroke(line, 5, (200, 180)) for line in lines], axis=0)
    return midrib.skeletonize(
        sides
        | stroke([(190, 100), (100, 100)], 9, sides.shape)
        | stroke([(100, 100), (15, 100)], 7, sides.shape)
    )


def test_a_tree_gives_its_trunk_and_a_strand_for_each_side_branch():
    trunk, *sides = tree().strands
    assert (trunk.length, len(sides)) == (pytest.approx(175, abs=3), 3)


def test_strahler_orders_and_branching_angles():
    branches = tree().branches
    assert sorted(each.order for each in branches) == [1, 1, 1, 1, 2, 2, 2]
    [level] = (each for each in branches if each.points[:, 1].max() > 150)
    assert level.angle == pytest.approx(90, abs=10)
    assert [each.points[:, 0].max() > 180 for each in branches if each.angle is None] == [True]


def test_curvature_resampling_and_sampling():
    [circle] = midrib.skeletonize(ring(40, 6), pixel_size="0.5mm").branches
    assert np.abs(np.median(circle.curvature)) == pytest.approx(1 / 20, rel=0.05)
    steps = np.hypot(*np.diff(circle.resample(49), axis=0).T)
    assert steps == pytest.approx(np.full(48, 2 * np.pi * 40 / 48), rel=0.02)
    columns = np.indices(ring(40, 6).shape)[1].astype(np.uint16)
    assert circle.sample(columns) == pytest.approx(circle.line[:, 1])
    assert length_of(circle.line) / 2 == pytest.approx(circle.length)


@settings(max_examples=30)
@given(st.integers(0, 179), st.integers(40, 140), st.sampled_from([5, 8, 14]), st.integers(1, 7))
def test_a_turn_or_a_mirror_changes_no_count_and_no_length(turn, angle, width, change):
    mask = rod(150, width, turn, 180) | rod(110, width, turn + angle, 180)
    moved = np.rot90(mask[:: 1 - 2 * (change > 3)], change)
    one, other = map(midrib.skeletonize, (mask, moved))
    assert len(one.branches) == len(other.branches) == 4
    assert tapes(other.strands) == pytest.approx(tapes(one.strands), rel=0.01, abs=1)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(0, 9), st.booleans())
def test_any_mask_has_the_same_tables_turned_mirrored_or_in_a_margin(seed, change, margin, net):
    knots = np.random.default_rng(seed).normal(size=(9, 12))
    field = cv2.resize(knots, (160, 120), interpolation=cv2.INTER_CUBIC)
    mask = np.pad(np.abs(field) < 0.3 if net else field > 0.3, 1)
    moved = np.pad(np.rot90(mask[:: 1 - 2 * (change > 3)], change), (margin, 0))
    one, other = (midrib.skeletonize(each, invert=False) for each in (mask, moved))
    for kind in "objects", "strands", "branches":
        lengths = (sorted(each.table(kind)["length"]) for each in (one, other))
        assert next(lengths) == pytest.approx(next(lengths))
    assert tapes(other.objects) == pytest.approx(tapes(one.objects), rel=0.01, abs=1)
    pieces = cv2.connectedComponents(np.uint8(moved))[1]
    firsts = [np.argmax(pieces == pieces[*each.nodes[0].points[0]]) for each in other.objects]
    assert firsts == sorted(firsts)


def test_the_tables_serve_pandas():
    skeleton = midrib.skeletonize(star())
    for kind in "objects", "strands", "branches":
        table = pandas.DataFrame(skeleton.table(kind))
        assert table["length"].tolist() == [each.length for each in getattr(skeleton, kind)]


def test_an_overlay_by_strand_has_a_colour_for_each():
    skeleton = midrib.skeletonize(rod(150, 8, 0, 190) | rod(120, 8, 70, 190))
    drawn = skeleton.overlay(colour="strand")
    colours = [{tuple(drawn[tuple(each.points[k])]) for k in (3, -4)} for each in skeleton.strands]
    assert list(map(len, colours)) == [1, 1]
    assert colours[0] != colours[1]


def test_curvature_is_positive_in_a_left_turn():
    turn = np.pi * ALONG
    [arch] = midrib.skeletonize(
        stroke(np.c_[50 - 40 * np.sin(turn), 50 + 40 * np.cos(turn)], 5, (60, 100))
    ).branches
    leftwards = arch.points[0, 1] > arch.points[-1, 1]
    assert np.median(arch.curvature) == pytest.approx(1 / 40 if leftwards else -1 / 40, rel=0.1)


def test_the_widths_of_a_taper():
    rows, columns = np.indices((60, 240))
    taper = (np.abs(rows - 30) < 4 + (columns - 20) / 25) & (columns > 20) & (columns < 220)
    [branch] = midrib.skeletonize(taper).branches
    widths = branch.min_width, branch.median_width, branch.max_width
    assert widths == pytest.approx((8.3, 15.7, 23), abs=1.2)
