import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapes import drawn, masks, topology, traced
from skimage.morphology import thin

import midrib
from midrib.geometry import discs, pixels, pruning
from midrib.geometry.pose import Pose
from midrib.geometry.spine import Spine


def kinds(skeleton):
    return sorted(node.kind for node in skeleton.nodes)


def test_a_clump_of_junction_pixels_is_one_node():
    cross = traced("...#... ...#... ...#... ####### ...#... ...#... ...#...")
    assert kinds(cross) == ["end"] * 4 + ["junction"]
    assert [branch.length for branch in cross.branches] == pytest.approx([3] * 4)


def test_rings_and_lone_pixels_count():
    skeleton = traced(".##...# #..#... #..#... .##....")
    ring, point = skeleton.objects
    assert (ring.loops, ring.ends, len(ring.branches)) == (1, 0, 1)
    assert ring.branches[0].tortuosity is None
    assert (point.nodes[0].kind, point.length, point.tip_to_tip_length) == ("point", 0, 2)


def test_two_pixels_are_a_branch():
    assert [branch.length for branch in traced("##").branches] == [1]


def test_the_main_axis_is_the_longest_path():
    [tree] = traced("#####.####### .....#....... .....#....... .....#.......").objects
    ends = tree.main_axis.points[[0, -1]].tolist()
    assert sorted(ends) == [[0, 0], [0, 12]]
    assert tree.main_axis.distances[-1] == tree.main_axis.length == pytest.approx(12.3, abs=0.3)


@given(masks())
def test_thinning_is_guo_and_halls(mask):
    points = pixels.points_of(mask)
    assert np.array_equal(points[pixels.thin(pixels.neighbours(points))], np.argwhere(thin(mask)))


@given(masks())
def test_objects_and_holes_are_preserved(mask):
    skeleton = midrib.skeletonize(mask, min_size=0)
    assert topology(skeleton.pixels) == topology(mask)
    assert (len(skeleton.objects), sum(each.loops for each in skeleton.objects)) == topology(mask)
    assert sum(each.area for each in skeleton.objects) == mask.sum()
    assert not (skeleton.pixels & ~mask).any()


@given(masks(), st.sampled_from([0, 5]))
def test_the_skeleton_is_thin_and_wholly_traced(mask, min_size):
    skeleton = midrib.skeletonize(mask, min_size=min_size)
    posed = Pose.of(mask).taken_by(skeleton.pixels)  # Guo and Hall's rule depends on the direction
    assert np.array_equal(thin(posed), posed)
    covered = np.zeros_like(mask)
    for part in *skeleton.nodes, *skeleton.branches:
        covered[tuple(part.points.T)] = True
    assert np.array_equal(covered, skeleton.pixels)
    assert np.array_equal(skeleton.radius > 0, skeleton.pixels)
    assert networkx.number_connected_components(skeleton.graph()) == len(skeleton.objects)


@given(masks(), st.integers(1, 9))
def test_a_blank_margin_changes_nothing(mask, margin):
    tight, wide = midrib.skeletonize(mask), midrib.skeletonize(np.pad(mask, margin))
    assert np.array_equal(np.pad(tight.radius, margin), wide.radius)
    assert not any(each.touches_border for each in wide.objects)


@given(masks(), st.floats(0, 30), st.sampled_from([0, 0.02, 0.3]))
def test_pruning_keeps_objects_and_loops_and_is_settled(mask, length, significance):
    whole = midrib.skeletonize(mask, min_size=0)
    pruned = whole.prune(length, significance=significance)
    assert topology(pruned.pixels) == topology(mask)
    assert not (pruned.pixels & ~whole.pixels).any()
    assert pruned.prune(length, significance=significance) == pruned


def test_pruning_rejoins_what_it_leaves():
    skeleton = traced("########.######## ........#........ ........#........ ........#........")
    assert len(skeleton.branches) == 3
    assert len(skeleton.prune(5).branches) == len(skeleton.prune(500).branches) == 1
    assert skeleton.prune(500).pixels[0].sum() == 16


def test_a_spur_of_one_pixel_is_a_stub_and_a_longer_one_is_not():
    fork = "#####.##### .....#..... .....#....."
    stub, longer = (
        Spine.of(p := pixels.points_of(drawn(t)), np.ones(len(p)))
        for t in (fork, f"{fork} .....#.....")
    )
    assert len(pruning.without_stubs(stub).trace.ends) == 1
    assert pruning.without_stubs(longer) is longer


def test_significance_weighs_area_and_not_length():
    mask = np.zeros((140, 300), bool)
    mask[60:80] = mask[80:120, 60:80] = mask[0:60, 200] = True
    skeleton = midrib.skeletonize(mask).prune(20)
    by_area, by_length = skeleton.prune(significance=0.03), skeleton.prune(55)
    assert (by_area.pixels[:50].any(), by_area.pixels[95:].any()) == (False, True)
    assert (by_length.pixels[:50].any(), by_length.pixels[95:].any()) == (True, False)


@given(st.lists(st.tuples(st.floats(-9, 29), st.floats(-9, 39), st.floats(0, 15)), max_size=6))
def test_the_union_of_discs(circles):
    circles = np.array(circles).reshape(-1, 3)
    rows, columns = np.indices((20, 30))[..., None]
    beyond = (np.hypot(rows - circles[:, 0], columns - circles[:, 1]) - circles[:, 2]).min(
        2, initial=9
    )
    union = discs.union((20, 30), circles[:, :2], circles[:, 2])
    assert union[beyond < -1e-6].all()
    assert not union[beyond > 1e-6].any()
