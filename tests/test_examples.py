import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from shapes import rod

from midrib.datasets import Label
from midrib.geometry import curves
from midrib.geometry.regions import spine_of_regions
from midrib.nn import targets
from midrib.recipes import Augment
from midrib.training import augment, staging
from midrib.training.framing import Scene, object_box

seeds = st.integers(0, 999)


def scene_of(mask):
    spine = spine_of_regions(mask, 5)[0]
    return Scene.of(
        np.dstack([mask * np.uint8(255)] * 3), Label(mask.shape, spine.points, spine.radii)
    )


def framed(scene, canvas, rng, **changes):
    return augment.warp(scene, (0, 0, *scene.shape), canvas, Augment(**changes), rng)


@given(seeds, st.sampled_from([(48, 64), (160, 144)]), st.integers(0, 3))
def test_targets_follow_the_picture(seed, canvas, turns):
    scene, rng = scene_of(rod(60, 16, seed)), np.random.default_rng(seed)
    example = framed(scene, canvas, rng, rotation=30, zoom=(0.7, 0.9))
    example = augment.turned(example, turns)
    middle = np.argwhere(example.picture[..., 0] > 190).mean(axis=0)
    scale, drawn = targets.scale_targets(example)["scale"], targets.ridge_targets(example, 2)
    assert np.argwhere(scale).mean(axis=0) == pytest.approx(middle, abs=2.5)
    assert np.median(scale[scale > 0]) == pytest.approx(16 * example.scale, rel=0.08)
    on_ridge = drawn["ridge"] > 0.5
    assert 2 * np.argwhere(on_ridge).mean(axis=0) + 0.5 == pytest.approx(middle, abs=2.5)
    assert np.median(drawn["radius"][on_ridge]) == pytest.approx(8 * example.scale, rel=0.08)


@given(seeds)
def test_an_upright_picture_is_stretched_to_fill_its_frame(seed):
    scene, rng = scene_of(rod(60, 16, seed, side=100)), np.random.default_rng(seed)
    example = framed(scene, (96, 112), rng, upright=1, rotation=30, flip=False)
    stretched = (scene.segments[..., :2] + 0.5) * (0.96, 1.12) - 0.5
    assert example.segments[..., :2] == pytest.approx(stretched, abs=0.01)


@given(seeds, st.floats(2, 6))
def test_the_ridge_is_a_gaussian_of_the_distance_even_where_the_skeleton_leaves(seed, sigma):
    rng = np.random.default_rng(seed)
    example = framed(scene_of(rod(60, 16, seed)), (64, 48), rng, rotation=30, zoom=(1, 3))
    line = curves.rasterise(8 * example.segments[:, 0], 8 * example.segments[:, 1])[:, :2] / 8
    distance = KDTree(line).query(2 * np.indices((32, 24)).transpose(1, 2, 0) + 0.5)[0]
    expected = np.exp(-0.5 * (distance / sigma) ** 2)
    assert np.abs(targets.ridge_targets(example, sigma)["ridge"] - expected).max() < 0.15


@given(seeds)
def test_a_close_up_frames_one_object_and_drops_the_others(seed):
    mask = np.zeros((200, 400), bool)
    mask[20:40, 20:120] = mask[150:180, 250:380] = True
    scene = scene_of(mask)
    top, left, height, width = box = object_box(scene, np.random.default_rng(seed))
    inside = mask[round(top) : round(top + height), round(left) : round(left + width)]
    assert inside.sum() in (20 * 100, 30 * 130)
    assert len(set(scene.within(box).objects)) == 1


@given(seeds)
def test_a_pasted_object_brings_its_skeleton_and_hides_no_other(seed):
    rng, mask = np.random.default_rng(seed), np.zeros((160, 160), bool)
    mask[10:30, 10:150] = True
    alone = framed(scene_of(mask), (160, 160), rng)
    both = staging.pasted(
        alone, [staging.cut_out(scene_of(rod(60, 16, seed)), 48, Augment(), rng)], 0, rng
    )
    shown, labelled = both.picture[::2, ::2, 0] > 127, targets.ridge_targets(both, 2)["inside"]
    assert len(both.segments) > len(alone.segments)
    assert (shown & labelled).sum() > 0.8 * (shown | labelled).sum()
    assert (both.picture[12:28, 12:148] == 255).all()


@given(seeds)
def test_a_touching_object_is_another_individual_with_a_border_between(seed):
    rng = np.random.default_rng(seed)
    alone = framed(scene_of(rod(70, 30, seed, side=160)), (160, 160), rng)
    both = staging.pasted(
        alone, [staging.cut_out(scene_of(rod(60, 20, 0)), 50, Augment(), rng)], 1, rng
    )
    drawn = targets.instance_targets(both, targets.ridge_targets(both, 2)["ridge"])
    assert set(drawn["owners"]) == {1, 2}
    border = 4 * np.argwhere(drawn["border"]) + 1.5
    for number in np.unique(both.objects):
        own = both.segments[both.objects == number, 0]
        assert (KDTree(own[:, :2]).query(border)[0] < own[:, 2].max() + 7).all()


@given(seeds)
def test_staged_objects_lie_where_their_labels_say(seed):
    scene, rng = scene_of(rod(60, 16, seed)), np.random.default_rng(seed)
    example = staging.staged(lambda: scene, (128, 160), Augment(touching=0.5), rng)
    assert example.picture.shape == (128, 160, 3)
    assert len(example.objects) == len(example.segments) > 0
    assert ((example.segments[..., :2] >= 0) & (example.segments[..., :2] < (128, 160))).all()
