import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter
from shapes import distance_to_segment, photograph_of, rod, star, topology
from skimage import data
from skimage.morphology import thin

import midrib
from midrib.inference.card import bundled_names, locate, read_card
from midrib.inference.decoding import decode
from midrib.inference.maps import Maps, predict
from midrib.recipes import Decoding, Sizing
from midrib.skeleton import Skeleton


def ridge(*segments):
    """Soft lines, each given as its start, stop and height."""
    lines = [h * np.exp(-(distance_to_segment((120, 160), a, b) ** 2) / 18) for a, b, h in segments]
    return np.max(lines, axis=0).astype(np.float32)


def decoded(strength, shape=(120, 160), radius=7, **settings):
    maps = Maps(shape, strength.shape, strength, np.full_like(strength, radius))
    return Skeleton(shape, decode(maps, Decoding(**settings)))


def test_a_weak_stretch_links_strong_ones_but_leads_nowhere_alone():
    strong = ((60, 20), (60, 60), 0.9), ((60, 100), (60, 130), 0.9)
    weak = ((60, 60), (60, 155), 0.3), ((20, 20), (20, 140), 0.3)
    weak += (((60, 148), (60, 155), 0.4),)  # a lesser peak is no reason to keep a tail
    speck = (100, 80), (100, 83), 0.6
    [branch] = decoded(ridge(*strong, *weak, speck)).branches
    assert np.abs(branch.points[:, 0] - 60).max() <= 1
    assert branch.length == pytest.approx(110, abs=8)
    assert branch.mean_width == 14


@pytest.mark.parametrize("scale", [0.25, 1, 4])
def test_a_round_objects_centre_stays_but_not_the_high_point_of_a_faint_ridge(scale):
    spots = ((30, 40), (30, 42), 0.6), ((90, 80), (90, 82), 0.6)
    strength = ridge(*spots, ((90, 20), (90, 140), 0.3))
    skeleton = decoded(strength, (round(120 * scale), round(160 * scale)), radius=15 * scale)
    assert len(skeleton.objects) == 1
    assert np.argwhere(skeleton.pixels)[:, 0] == pytest.approx(30 * scale, abs=1 + scale)


def test_junctions_and_strong_loops_are_whole_and_weak_loops_are_not():
    [tee] = decoded(ridge(((30, 20), (30, 140), 1), ((30, 80), (100, 80), 0.7))).objects
    assert (tee.ends, tee.junctions) == (3, 1)
    sides = [((20, 20), (20, 100), 1), ((20, 20), (100, 20), 1), ((100, 20), (100, 100), 1)]
    for height, loops in (0.9, 1), (0.3, 0):
        [box] = decoded(ridge(*sides, ((20, 60), (100, 60), height))).objects
        assert box.loops == loops


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("radius", "ends", "loops"), [(3, 3, 1), (18, 2, 0)])
def test_a_spur_or_a_loop_within_a_lines_own_width_goes(radius, ends, loops, turns):
    line, spur = ((60, 10), (60, 150), 1), ((60, 35), (38, 35), 0.9)
    bypass = ((60, 75), (82, 95), 0.8), ((82, 95), (60, 115), 0.8)
    strength = np.rot90(ridge(line, spur, *bypass), turns).copy()
    [found] = decoded(strength, strength.shape, radius, least_radii=1.5).objects
    assert (found.ends, found.loops) == (ends, loops)
    assert loops or found.length == pytest.approx(140, abs=10)


def test_close_ridges_stay_apart_over_a_strong_valley():
    skeleton = decoded(ridge(((20, 76), (100, 76), 1), ((20, 83), (100, 83), 1)) ** 0.7)
    assert np.flatnonzero(skeleton.pixels[60]).tolist() == [76, 83]


def test_objects_are_numbered_from_the_top_and_keep_their_numbers_when_pruned():
    tee = ((80, 20), (80, 100), 1), ((80, 60), (55, 60), 1)
    skeleton = decoded(ridge(*tee, ((68, 120), (68, 150), 1)))
    for each in skeleton, skeleton.prune(35):
        assert [found.length > 60 for found in each.objects] == [True, False]
    assert len(skeleton.prune(35).branches) == 2


@given(
    st.integers(0, 9999),
    st.sampled_from([1, 2, 5]),
    st.sampled_from([(9, 12), (60, 80), (200, 170)]),
)
def test_any_map_gives_a_thin_skeleton(seed, grain, shape):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(60, 80)), grain)
    strength = (0.4 + noise / noise.std() / 3).clip(0, 1).astype(np.float32)
    skeleton = decoded(strength, shape, least_radii=seed % 3)
    assert np.array_equal(thin(skeleton.pixels), skeleton.pixels)
    assert len(skeleton.objects) == topology(skeleton.pixels)[0]


@pytest.mark.parametrize("scale", [0.3, 1, 25])
@pytest.mark.parametrize("traced_at", [0.625, 1])
def test_curves_are_scaled_to_the_input(scale, traced_at):
    shape = round(120 * scale), round(160 * scale)
    [branch] = decoded(ridge(((20, 20), (100, 140), 0.6)), shape, scale=traced_at).branches
    assert branch.length == pytest.approx(144 * scale, rel=0.04)
    assert branch.points.mean(axis=0) == pytest.approx(
        np.array([60.5, 80.5]) * scale - 0.5, abs=1 + scale
    )


@pytest.mark.parametrize("stride", [1, 2])
def test_tiles_add_up_to_the_whole(stride):
    def forward(picture):
        return tuple(picture[::stride, ::stride, k].astype(np.float32) for k in (0, 1))

    image = np.random.default_rng(0).integers(0, 255, (400, 304, 3), np.uint8)
    whole, tiled = (predict(forward, image, Sizing(tile=tile)) for tile in (None, 130))
    assert np.allclose(tiled.strength, whole.strength, atol=0.01)
    assert np.allclose(tiled.radius, whole.radius, atol=0.01)


@pytest.mark.parametrize("model", bundled_names())
def test_a_photograph(tmp_path, model, photo):
    skeleton = midrib.load(model)(photo)
    assert skeleton.pixels.shape == skeleton.strength.shape == photo.shape[:2]
    assert skeleton.radius.dtype == skeleton.strength.dtype == np.float32
    assert 0 <= skeleton.strength.min() < skeleton.strength.max() <= 1
    assert np.array_equal(thin(skeleton.pixels), skeleton.pixels)
    assert skeleton.branches
    skeleton.save(tmp_path / "a.json")
    assert midrib.Skeleton.load(tmp_path / "a.json") == skeleton


@pytest.mark.parametrize("thorough", [False, True])
@pytest.mark.parametrize("model", ["default", "fast"])
def test_a_horse_is_found(model, thorough):
    horse = ~data.horse()
    skeleton = midrib.detect(np.where(horse, 60, 220).astype(np.uint8), model, thorough=thorough)
    assert horse[skeleton.pixels].mean() > 0.95
    assert (skeleton.to_mask() & horse).sum() / (skeleton.to_mask() | horse).sum() > 0.75


@pytest.mark.parametrize("model", bundled_names())
@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (700, 2), (31, 17)])
def test_any_size(model, shape):
    picture = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    skeleton = midrib.detect(picture, model)
    assert (
        skeleton.pixels.shape
        == skeleton.strength.shape
        == skeleton.overlay(picture).shape[:2]
        == shape
    )


@pytest.mark.parametrize("model", ["default", "fast"])
@pytest.mark.parametrize("level", [0, 128, 255, None])
def test_no_object_gives_an_empty_skeleton(model, level):
    noise = np.random.default_rng(0).integers(0, 255, (200, 300, 3), np.uint8)
    assert (
        midrib.detect(noise if level is None else np.full_like(noise, level), model).objects == []
    )


def test_a_path_an_image_and_an_array_agree(tmp_path, photo):
    Image.fromarray(photo).save(tmp_path / "a.png")
    inputs = photo, np.asfortranarray(photo / 255), Image.fromarray(photo), tmp_path / "a.png"
    first, *others = (midrib.detect(each).radius for each in inputs)
    assert all(np.array_equal(first, other) for other in others)


def test_a_large_jpeg_gives_one_skeleton_as_a_file_an_array_and_in_the_command(run, tmp_path):
    horse = Image.fromarray(np.where(data.horse(), 220, 60).astype(np.uint8)).resize((2403, 1970))
    exif, path = Image.Exif(), tmp_path / "a.jpg"
    exif[274] = 6
    horse.rotate(90, expand=True).save(path, exif=exif)
    skeleton, upright = midrib.detect(path), ImageOps.exif_transpose(Image.open(path))
    assert skeleton.shape == (1970, 2403)
    assert midrib.detect(np.asarray(upright)).named("a.jpg") == skeleton
    assert run("detect", path, "-o", tmp_path / "out").status == 0
    assert Skeleton.load(tmp_path / "out/a.json") == skeleton
    assert np.array_equal(Image.open(tmp_path / "out/a.overlay.png"), skeleton.overlay(path))


def test_bad_models_and_options_are_named(tmp_path, photo):
    with pytest.raises(midrib.MidribError, match=r"defualt.*default"):
        midrib.load("defualt")
    with pytest.raises(midrib.MidribError, match="threshold"):
        midrib.detect(photo, threshold=50)
    folder = shutil.copytree(locate("default"), tmp_path / "m")
    (folder / "weights.npz").write_bytes(b"PK\3\4 cut off")
    with pytest.raises(midrib.MidribError, match=r"weights\.npz"):
        midrib.load(folder)


@pytest.mark.parametrize("model", bundled_names())
def test_bundled_models_have_their_cards(run, model):
    card = read_card(locate(model))
    assert card.recipe["terms"]
    score = next(each for each in card.scores if each.split == "test")
    assert f"{score.f:.3f} {score.dataset}" in run("models").out


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], "numpy pydantic PIL cv2 onnxruntime torch"),
        (["demo"], "torch scipy matplotlib numpy.ma"),
    ],
)
def test_commands_load_only_what_they_need(tmp_path, arguments, absent):
    script = f"import sys, midrib.cli as c; assert not c.main({arguments}); print(*sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True
    )
    assert not set(absent.split()) & set(ran.stdout.decode().splitlines()[-1].split())


def on_paper(mask, grid=False):
    paper = np.full((*mask.shape, 3), 235, np.uint8)
    paper[::12] = paper[:, ::12] = (150, 170, 200) if grid else 235
    return np.where(mask[..., None], np.uint8([60, 120, 45]), paper)


@pytest.mark.parametrize("grid", [False, True])
def test_a_specimen_on_paper_with_no_grain(grid):
    mask = rod(150, 44, 25, side=300)
    [found] = midrib.detect(on_paper(mask, grid)).objects
    assert found.tip_to_tip_length == pytest.approx(194, rel=0.04)
    assert found.area == pytest.approx(mask.sum(), rel=0.06)


def test_dozens_of_like_seeds_get_a_row_each():
    seeds = np.block([[rod(26, 16, 31 * (6 * r + c), side=60) for c in range(6)] for r in range(5)])
    lengths = [each.tip_to_tip_length for each in midrib.detect(on_paper(seeds)).objects]
    assert lengths == pytest.approx([42] * 30, rel=0.15)


@pytest.mark.parametrize("model", ["default", "fast"])
@pytest.mark.parametrize("arms", [3, 4, 6])
def test_a_branched_specimen_is_one_object(model, arms):
    tips = 120 + 120j + 90 * np.exp(1j * (0.3 + 2 * np.pi * np.arange(arms) / arms))
    away = [distance_to_segment((240, 240), (120, 120), (tip.imag, tip.real)) for tip in tips]
    [found] = midrib.detect(photograph_of(np.min(away, axis=0) < 11), model).objects
    assert found.ends == arms


def test_a_small_specimen_in_a_large_picture_is_looked_at_closely():
    skeleton = midrib.detect(on_paper(np.pad(rod(200, 50, 25), ((500, 540), (300, 1240)))))
    assert [each.tip_to_tip_length for each in skeleton.objects] == pytest.approx([250], rel=0.03)


@pytest.mark.parametrize(
    ("model", "total", "radius"),
    [("default", 2391, 9.48), ("fast", 2795, 10.28), ("hifi", 1575, 10.4), ("lines", 3404, 9.18)],
)
def test_each_bundled_model_gives_what_it_gave(model, total, radius):
    skeleton = midrib.detect(photograph_of(star()), model)
    assert skeleton.strength.sum() == pytest.approx(total, rel=0.04)  # CPUs round differently
    assert len(skeleton.objects) == 1 or model == "hifi"
    assert np.median(skeleton.radius[skeleton.pixels]) == pytest.approx(radius, rel=0.04)
