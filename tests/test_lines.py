"""The bundled model of thin structures, on drawn pictures."""

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from shapes import rod

import midrib
from midrib.inference.scaling import pick_scale


def photographed(cover, contrast=-90, ground=150):
    noise = np.random.default_rng(0).normal(0, 4, cover.shape)
    return np.uint8(cv2.GaussianBlur(ground + contrast * np.float32(cover), (0, 0), 0.6) + noise)


@pytest.mark.parametrize("contrast", [-90, 90])
@pytest.mark.parametrize("width", [3, 8, 30])
def test_a_light_or_dark_line_has_its_length_and_width(width, contrast):
    length = 100 + 10 * width
    [strand] = midrib.detect(photographed(rod(length, width, 25), contrast), "lines").strands
    assert strand.tip_to_tip_length == pytest.approx(length + width, rel=0.04)
    assert strand.median_width == pytest.approx(width, rel=0.15, abs=0.5)


def test_lines_of_1_to_40_pixels_in_one_picture():
    cover, rows = np.zeros((400, 500)), {30: 1, 80: 3, 150: 12, 280: 40}
    for row, width in rows.items():
        cover[row : row + width] = 1
    found = np.flatnonzero(midrib.detect(photographed(cover), "lines").pixels[:, 250])
    assert found == pytest.approx([row + width / 2 for row, width in rows.items()], abs=2.5)


def test_two_fine_lines_4_pixels_apart():
    cover = np.zeros((128, 160))
    cover[[60, 64], 10:150] = 1
    skeleton = midrib.detect(photographed(cover), "lines")
    assert (len(skeleton.objects), np.flatnonzero(skeleton.pixels[:, 80]).tolist()) == (2, [60, 64])


@pytest.mark.parametrize("kind", ["plain", "step", "dish", "texture"])
def test_no_line_gives_no_object_and_names_the_other_model(kind):
    rows, columns = np.indices((300, 300)) - 150
    grain = cv2.GaussianBlur(np.random.default_rng(1).normal(0, 0.6, rows.shape), (0, 0), 2)
    covers = {"plain": 0 * rows, "step": rows > columns / 3, "dish": np.hypot(rows, columns) > 145}
    with pytest.warns(UserWarning, match="--model default"):
        assert midrib.detect(photographed(covers.get(kind, grain)), "lines").objects == []


def test_a_line_that_leaves_the_picture_is_not_drawn_along_its_edge():
    rows, columns = np.indices((200, 400))
    arc = np.abs(np.hypot(rows - 10, columns - 200) - 195) < 4
    skeleton = midrib.detect(photographed(arc), "lines")
    assert len(skeleton.strands) == 2
    assert skeleton.pixels[-1].sum() <= 2
    assert all(each.touches_border for each in skeleton.objects)


@pytest.mark.parametrize("width", [1, 2, 10])
def test_a_line_that_runs_out_of_the_picture_touches_the_border(width):
    cover = np.zeros((200, 300))
    cover[80 : 80 + width, 100:] = 1
    [found] = midrib.detect(photographed(cover), "lines").objects
    assert found.touches_border


def test_it_picks_its_scale_unless_it_is_told_the_width():
    small = photographed(rod(110, 5, 30, 140) | rod(90, 5, 100, 140))
    large = cv2.resize(small, None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)
    skeleton = midrib.detect(large, "lines")
    assert skeleton.scale < 0.4
    assert [each.tip_to_tip_length for each in skeleton.strands] == pytest.approx(
        [920, 760], rel=0.04
    )
    assert midrib.detect(large, "lines", width=40).scale == 0.1


@pytest.mark.parametrize(("width", "scale"), [(6, 0.43), (2, 1), (40, 0.33)])
def test_the_surest_scale_gives_way_where_it_would_leave_lines_too_thin(width, scale):
    def look(at):
        strength = np.zeros((round(1024 * at),) * 2, np.float32)
        strength[len(strength) // 2] = 0.9 if at == 0.25 else 0.5
        return strength, np.full_like(strength, at * width / 2)

    assert pick_scale(look, (1024, 1024))[0] == pytest.approx(scale, abs=0.02)


def test_tiles_give_the_skeleton_of_the_whole():
    picture = photographed(np.any([rod(560, 3, 37 * k, 600) for k in range(4)], axis=0))
    whole, tiled = (
        np.argwhere(midrib.detect(picture, "lines", tile=t).pixels) for t in (1024, 256)
    )
    assert (KDTree(whole).query(tiled)[0] <= 1).mean() > 0.995
    assert len(tiled) == pytest.approx(len(whole), rel=0.005)


def test_oblong_pixels_give_true_lengths_and_widths():
    picture = cv2.resize(
        photographed(rod(150, 8, 60, 200)), (200, 100), interpolation=cv2.INTER_AREA
    )
    [strand] = midrib.detect(picture, "lines", pixel_size="1x2um").strands
    assert strand.tip_to_tip_length == pytest.approx(158, rel=0.03)
    assert strand.median_width == pytest.approx(8, rel=0.25)
