import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from scipy import ndimage
from shapes import iou, star

import midrib
from midrib.base.errors import ImageError
from midrib.drawing import encode_png
from midrib.reading import pictures, read
from midrib.reading.frame import upright as turned_upright
from midrib.reading.masks import read_mask

STAR = star()
GREY = STAR * np.uint8(255)


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


TWINS = {
    "upper.PNG": lambda path, rgb: Image.fromarray(rgb).save(path),
    "wrong.jpg": lambda path, rgb: Image.fromarray(rgb).save(path, "PNG"),
    "häst 馬.webp": lambda path, rgb: Image.fromarray(rgb).save(path, lossless=True),
    "alpha.png": lambda path, rgb: Image.fromarray(rgb).convert("RGBA").save(path),
    "cmyk.tif": lambda path, rgb: Image.fromarray(rgb).convert("CMYK").save(path),
    "16.png": lambda path, rgb: cv2.imwrite(path, rgb[..., ::-1] * np.uint16(257)),
    "12.png": lambda path, rgb: cv2.imwrite(
        path, np.uint16(np.rint(rgb[..., ::-1] * (4095 / 255)))
    ),
    "16.tif": lambda path, rgb: tifffile.imwrite(path, rgb * np.uint16(257), byteorder=">"),
    "lzw16.tif": lambda path, rgb: cv2.imwrite(path, rgb[..., ::-1] * np.uint16(257)),
    "float.tif": lambda path, rgb: tifffile.imwrite(path, np.float32(rgb / 255), photometric="rgb"),
    "planar.tif": lambda path, rgb: tifffile.imwrite(
        path, np.moveaxis(rgb, 2, 0) * np.uint16(257), photometric="rgb", planarconfig="separate"
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_colour_picture_reads_as_its_clean_twin(tmp_path, photo, name):
    TWINS[name](tmp_path / name, photo)
    assert np.array_equal(read(tmp_path / name).rgb, photo)
    assert read(tmp_path / name).shape == photo.shape[:2]


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 4095), ("u2", 65535), ("f4", 1)])
def test_grey_of_any_depth(tmp_path, photo, kind, white, compression):
    stored = photo[..., 0] * (white / 255)
    stored = (stored if kind == "f4" else stored.round()).astype(kind)
    Image.fromarray(stored).save(tmp_path / "grey.tif", compression=compression)
    for picture in stored, tmp_path / "grey.tif":
        assert np.array_equal(read(picture).rgb, photo[..., [0, 0, 0]])


@pytest.mark.parametrize("part", [np.s_[:], np.s_[:1, :1], np.s_[::-2, 3::5], np.s_[..., 0]])
def test_a_png_is_written_exactly(photo, part):
    encoded = encode_png(photo[part])
    Image.open(io.BytesIO(encoded)).verify()  # the checksums
    assert np.array_equal(Image.open(io.BytesIO(encoded)), photo[part])


def test_a_palette_mask_and_its_overlay_take_one_decoding(run, tmp_path, monkeypatch):
    Image.fromarray(STAR * np.uint8(3)).convert("P").save(tmp_path / "a.png")
    opened, decode = [], pictures._decode
    monkeypatch.setattr(pictures, "_decode", lambda *a: opened.append(a) or decode(*a))
    assert run("skeletonize", tmp_path / "a.png", "-o", tmp_path / "out").status == 0
    assert len(opened) == 1


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, photo, name, orientation):
    stored = Image.fromarray(photo)
    stored.save(tmp_path / name, exif=exif(orientation), lossless=True)
    stored.info["exif"] = exif(orientation).tobytes()
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert np.array_equal(turned_upright(photo, orientation), upright)
    assert read(tmp_path / name).shape == upright.shape[:2]
    with Image.open(tmp_path / name) as opened:
        for picture in tmp_path / name, opened:
            assert np.abs(read(picture).rgb - upright.astype(int)).mean() < 8


def test_a_palette_gives_its_colours_and_transparency_gives_white(photo):
    palette = Image.fromarray(photo).quantize()
    assert np.array_equal(read(palette).rgb, palette.convert("RGB"))
    opacity = np.zeros(photo.shape[:2], np.uint8)
    opacity[:9] = 255
    shown = read(np.dstack([photo, opacity])).rgb
    assert np.array_equal(shown[:9], photo[:9])
    assert (shown[9:] == 255).all()


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 40, 50)), "shape"),
        (np.zeros((2, 40, 50, 3)), "shape"),
        (np.zeros((0, 5)), "shape"),
        (np.full((5, 5), np.nan), "NaN"),
        (np.zeros((5, 5), complex), "numbers"),
        (np.broadcast_to(np.uint8(0), (20000, 20000)), "limit"),
        ([[1]], "not list"),
    ],
)
def test_unclear_arrays_are_refused(array, cause):
    with pytest.raises(ImageError, match=cause):
        read(array)


def test_bad_files_are_named_with_their_cause(tmp_path, photo):
    picture = Image.fromarray(photo)
    causes = {"absent.png": "No such file", "text.jpg": "not a picture", "huge.png": "limit"}
    (tmp_path / "text.jpg").write_text("hello")
    Image.new("1", (13000, 13000)).save(tmp_path / "huge.png")
    for suffix in "jpg", "png":
        picture.save(path := tmp_path / f"cut.{suffix}")
        path.write_bytes(path.read_bytes()[:3000])
        causes[path.name] = "truncated"
    for suffix in "tif", "gif":
        picture.save(tmp_path / f"pages.{suffix}", save_all=True, append_images=[picture.rotate(9)])
        causes[f"pages.{suffix}"] = "stack"
    for name, cause in causes.items():
        with pytest.raises(ImageError, match=f"{name}.*{cause}"):
            _ = read(tmp_path / name).rgb


MASKS = {
    "bits.png": STAR,
    "ones.png": np.uint8(STAR),
    "greys.png": np.uint8(60 + 100 * STAR),
    "deep.png": STAR * np.uint16(65535),
    "float.tif": np.float32(STAR),
    "ringing.jpg": GREY,
    "red.jpg": np.dstack([GREY, 0 * GREY, 0 * GREY]),
    "soft.png": ndimage.gaussian_filter(GREY, 1),
    "rgba.png": np.dstack([GREY] * 3 + [np.full_like(GREY, 255)]),
    "black-cut-out.png": np.dstack([0 * GREY] * 3 + [GREY]),
    "cut-out.png": np.dstack(
        [np.random.default_rng(0).integers(0, 255, (240, 240, 3), "u1"), GREY]
    ),
}


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_reads_as_its_clean_twin(tmp_path, name):
    Image.fromarray(MASKS[name]).save(tmp_path / name)
    [found] = midrib.skeletonize(tmp_path / name).objects
    assert found.ends == 5
    assert iou(read_mask(tmp_path / name).values > 0, STAR) > 0.99


@pytest.mark.parametrize("name", ["dark.png", "dark.jpg", "dark.gif"])
def test_dark_on_light_is_never_silently_its_background(tmp_path, name):
    Image.fromarray(255 - GREY).save(tmp_path / name)
    with pytest.raises(ImageError, match="--invert"):
        read_mask(tmp_path / name)
    assert iou(read_mask(tmp_path / name, True).values, STAR) > 0.99
    assert iou(read_mask(tmp_path / name, False).values, ~STAR) > 0.99


@pytest.mark.parametrize("name", ["bar.jpg", "bar.png"])
def test_the_soft_edges_of_a_level_bar_are_no_labels(tmp_path, name):
    bar = np.pad(np.full((30, 900), 255, np.uint8), 21)
    Image.fromarray(ndimage.uniform_filter(bar, 2)).save(tmp_path / name)
    assert [each.label for each in midrib.skeletonize(tmp_path / name).objects] == [1]


@pytest.mark.parametrize(
    ("value", "labels"),
    [(1, [1, 2]), (128, [1, 2]), (4095, [1, 2]), (15, [15, 15]), (700, [700, 700])],
)
def test_one_value_is_a_label_only_if_it_is_no_shade(value, labels):
    mask = np.hstack([STAR, STAR]) * np.uint16(value)
    assert [each.label for each in midrib.skeletonize(mask).objects] == labels


def test_flags_mean_what_they_say_but_a_full_border_is_remarked():
    with pytest.warns(UserWarning, match="invert=True"):
        assert np.array_equal(read_mask(~STAR).values, ~STAR)
    assert read_mask(np.full((9, 9), 255)).values.all()


def test_labels_on_white_need_invert():
    picture = np.full((40, 40, 3), 255, np.uint8)
    picture[5:15, 5:35], picture[15:25, 5:35] = (255, 0, 0), (0, 0, 255)
    with pytest.raises(ImageError, match="--invert"):
        read_mask(picture)
    assert [each.area for each in midrib.skeletonize(picture, invert=True).objects] == [300, 300]


def test_palette_indices_are_labels_and_the_void_is_none(tmp_path):
    indices = np.zeros((40, 40), np.uint8)
    indices[4:26, 4:36], indices[5:15, 5:35], indices[15:25, 5:35] = 255, 15, 7
    picture = Image.fromarray(indices)
    picture.putpalette([0, 0, 0, *(k * 37 % 256 for k in range(254 * 3)), 224, 224, 192])
    picture.save(tmp_path / "voc.png")
    assert [each.label for each in midrib.skeletonize(tmp_path / "voc.png").objects] == [7, 15]
    assert np.array_equal(read_mask(tmp_path / "voc.png").void, indices == 255)


def test_a_photograph_is_pointed_to_detect(photo):
    for picture in photo, photo[..., 0], Image.fromarray(photo).quantize():
        with pytest.raises(ImageError, match="midrib detect"):
            midrib.skeletonize(picture)


def test_real_photographs_and_masks_are_told_apart(real_data):
    for path in [*(real_data / "horses/images").iterdir(), *real_data.glob("CHASE_DB1/*1L.jpg")]:
        with pytest.raises(ImageError, match="midrib detect"):
            read_mask(path)
    for path in [
        *(real_data / "horses/masks").iterdir(),
        *sorted((real_data / "duts/masks").iterdir())[:300],
    ]:
        assert read_mask(path, invert=False).values.dtype == bool, path
