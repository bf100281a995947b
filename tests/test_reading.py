"""What a file says of itself is believed, and what it leaves in doubt is refused."""

import json
import warnings

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from conftest import rows_in
from PIL import Image
from pyproj import Geod
from scipy import ndimage
from shapes import rod, three_rods

import midrib
from midrib.reading import read

LABELS = three_rods()
RODS = (LABELS > 0) * np.uint8(255)
RNG = np.random.default_rng(0)


def lengths(skeleton):
    return [each.tip_to_tip_length for each in skeleton.objects]


def changed(values, place, value):
    values = values.copy()
    values[place] = value
    return values


def picture(values, **options):
    return lambda path: Image.fromarray(values).save(path, **options)


def tiff(values, **options):
    return lambda path: tifffile.imwrite(path, values, **options)


def with_thumbnail(order):
    def write(path):
        with tifffile.TiffWriter(path) as file:
            for values, reduced in [(RODS[::4, ::4], 1), (RODS, 0)][::order]:
                file.write(values, subfiletype=reduced, metadata=None)

    return write


def no_data(value):
    return {"extratags": [(42113, "s", 0, str(value), True)]}


def framed(values, value):
    return np.pad(values[3:-3, 3:-3], 3, constant_values=value)


CLEAR_CORNER = np.dstack([RODS] * 3 + [changed(np.full_like(RODS, 255), np.s_[:8, :8], 0)])
SOFT = ndimage.gaussian_filter(RODS[::2, ::2], 0.8)
MASKS = {
    "clear-corner.png": picture(CLEAR_CORNER),
    "faint-paint.png": picture(np.dstack([RODS, 0 * RODS, 0 * RODS, RODS // 3])),
    "dab.png": picture(changed(RODS, np.s_[2:5, 2:5], 30)),
    "label-255.tif": tiff(np.uint16([0, 12, 40, 255])[LABELS]),
    "label-255.png": picture(np.uint8([0, 12, 40, 255])[LABELS]),
    "enlarged.png": picture(SOFT.repeat(2, 0).repeat(2, 1)),
    "lossy.webp": picture(RODS, quality=60),
    "no-data.tif": tiff(framed(np.int16(RODS > 0), -9999), **no_data(-9999)),
    "nan.tif": tiff(framed(np.float32(RODS > 0), np.nan)),
    "turned.tif": tiff(np.rot90(RODS), extratags=[(274, "H", 1, 6, True)]),
    "fourth-band.tif": tiff(
        np.dstack([RODS] * 3 + [0 * RODS]) * np.uint16(257), photometric="rgb", extrasamples=[0]
    ),
    "thumbnail-first.tif": with_thumbnail(1),
    "thumbnail-after.tif": with_thumbnail(-1),
    "big.tif": tiff(RODS, bigtiff=True, byteorder=">"),
    "white-is-zero.tif": tiff(255 - RODS, photometric="miniswhite"),
    **{f"{name}.tif": tiff(RODS, compression=name) for name in ("lerc", "jpeg2000", "zstd")},
}


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_as_programs_save_it(tmp_path, name):
    MASKS[name](tmp_path / name)
    skeleton = midrib.skeletonize(tmp_path / name)
    assert skeleton.shape == RODS.shape
    assert lengths(skeleton) == pytest.approx([90] * 3, abs=3)


@pytest.mark.parametrize(
    ("write", "option", "answer"),
    [
        (tiff(np.uint8(LABELS > 0) + 1), None, {}),
        (tiff(LABELS + 1), "--background 1", {"background": 1}),
        (tiff(np.int16(LABELS) - 1), "--background -1", {"background": -1}),
        (tiff(framed(255 - RODS, 0)), "--invert", {"invert": True}),
        (
            tiff(np.float32([RODS, 255 - RODS]) / 255, imagej=True, metadata={"axes": "CYX"}),
            "--channel",
            {"channel": 1},
        ),
    ],
)
def test_a_background_in_doubt_is_settled_by_the_option_named(tmp_path, write, option, answer):
    write(path := tmp_path / "a.tif")
    if option:
        with pytest.raises(midrib.MidribError, match=option):
            midrib.skeletonize(path)
    assert lengths(midrib.skeletonize(path, **answer)) == pytest.approx([90] * 3, abs=3)


def test_faint_noise_is_no_object():
    noise = ndimage.gaussian_filter(RNG.uniform(0, 12, (90, 90)), 1).astype(np.uint8)
    with pytest.raises(midrib.MidribError, match="faint"):
        midrib.skeletonize(noise)


@pytest.mark.parametrize(
    ("deepen", "options"),
    [
        (lambda grey: changed(grey * np.uint16(2), (5, 5), 65535), {}),
        (lambda grey: grey * np.uint16(2) + 30000, {}),
        (lambda grey: np.float32(grey) * 1e-6, {}),
        (lambda grey: np.int8(np.int16(grey) - 128), {}),
        (lambda grey: framed(np.float32(grey), -9999), no_data(-9999)),
    ],
    ids=["hot pixel", "offset", "dark", "signed", "no data"],
)
def test_a_deep_picture_keeps_its_range(tmp_path, photo, deepen, options):
    tifffile.imwrite(tmp_path / "a.tif", deepen(photo[..., 1]), **options)
    seen = read(tmp_path / "a.tif").rgb[9:-9, 9:-9, 0]
    assert np.abs(seen - photo[9:-9, 9:-9, 1].astype(int)).mean() < 4


def test_a_phones_heic(tmp_path, photo):
    pillow_heif.from_pillow(Image.fromarray(photo)).save(tmp_path / "a.HEIC", quality=90)
    assert np.abs(read(tmp_path / "a.HEIC").rgb - photo.astype(int)).mean() < 6


def test_reading_leaves_the_warning_filters_alone(tmp_path, monkeypatch):
    for name in "a.png", "a.tif":
        Image.fromarray(RODS).save(tmp_path / name)
        assert read(tmp_path / name).rgb.any()  # once, for the imports
    for name in "catch_warnings", "simplefilter", "filterwarnings":
        monkeypatch.setattr(warnings, name, None)
    found = [read(tmp_path / name).rgb.any() for name in ("a.png", "a.tif")]
    monkeypatch.undo()
    assert found == [True, True]


def test_linked_folders_are_read_once_and_other_files_are_named(run, tmp_path):
    for folder in "in", "elsewhere":
        (tmp_path / folder).mkdir()
        Image.fromarray(RODS).save(tmp_path / folder / "a.png")
    (tmp_path / "in/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    (tmp_path / "in/raw.CR3").touch()
    err = run("skeletonize", tmp_path / "in", "-o", tmp_path / "out", "--format", "csv").err
    assert [row["file"] for row in rows_in(tmp_path / "out/pictures.csv")] == [
        "a.png",
        "linked/a.png",
    ]
    assert "passed over loop, raw.CR3" in err


IMAGEJ = {"imagej": True, "resolution": (6.25, 6.25), "metadata": {"unit": "micron"}}
OME = {
    "ome": True,
    "metadata": {
        "PhysicalSizeX": 160,
        "PhysicalSizeXUnit": "nm",
        "PhysicalSizeY": 160,
        "PhysicalSizeYUnit": "nm",
    },
}
SCAN = {"resolution": (600, 600), "resolutionunit": "inch"}


@pytest.mark.parametrize(
    ("tags", "asked", "size", "units"),
    [
        (IMAGEJ, None, 0.16, "um"),
        (IMAGEJ, "px", 1, "px"),
        (IMAGEJ, "2mm", 2, "mm"),
        (OME, None, 160, "nm"),
        (SCAN, None, 1, "px"),
        (SCAN, "file", 25.4 / 600, "mm"),
        (SCAN, "300 DPI", 25.4 / 300, "mm"),
        ({"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}}, None, 1, "px"),
    ],
)
def test_calibration(tmp_path, tags, asked, size, units):
    tifffile.imwrite(tmp_path / "a.tif", RODS, **tags)
    skeleton = midrib.skeletonize(tmp_path / "a.tif", pixel_size=asked)
    assert (lengths(skeleton)[0], skeleton.units) == (pytest.approx(90 * size, rel=0.02), units)


def test_a_calibration_is_reported_and_a_cameras_dpi_is_none(run, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", RODS, **IMAGEJ)
    assert "a pixel is 0.16 um" in run("skeletonize", tmp_path / "a.tif", "-o", tmp_path / "o").err
    Image.fromarray(RODS).save(tmp_path / "a.png", dpi=(72, 72))
    with pytest.raises(midrib.MidribError, match="72 dpi"):
        midrib.skeletonize(tmp_path / "a.png", pixel_size="file")


@pytest.mark.parametrize("degrees", [0, 30, 60, 90])
def test_pixels_twice_as_tall_as_wide(degrees):
    mask = rod(100, 20, degrees, side=140)
    [found] = midrib.skeletonize(mask[::2], pixel_size="1x2mm").objects
    assert found.tip_to_tip_length == pytest.approx(120, abs=2.5)
    assert found.main_axis.median_width == pytest.approx(20, abs=1.2)
    assert found.area == pytest.approx(mask.sum(), rel=0.03)
    assert (found.main_axis.orientation - degrees + 90) % 180 == pytest.approx(90, abs=1.5)


def geotiff(path, code, corner, size, raster=1):
    kind, key = (2, 2048) if code == 4326 else (1, 3072)
    keys = [1, 1, 0, 3, 1024, 0, 1, kind, 1025, 0, 1, raster, key, 0, 1, code]
    tags = [(33550, "d", 3, (size, size, 0)), (33922, "d", 6, (0, 0, 0, *corner, 0))]
    tifffile.imwrite(path, RODS, extratags=[*tags, (34735, "H", len(keys), keys)])


@pytest.mark.parametrize(
    ("code", "corner", "size", "place", "metres"),
    [
        (32633, (500000, 6651411), 30, (15, 60), 30),
        (4326, (15, 60), 0.0005, (15, 60), 27.9),
        (3857, (1669792, 8399738), 60, (15, 60), 30.1),  # where the map's metres are half
    ],
)
def test_a_map_is_measured_on_the_ground_and_stays_in_place(
    run, tmp_path, code, corner, size, place, metres
):
    geotiff(path := tmp_path / "a.tif", code, corner, size)
    assert (
        run("skeletonize", path, "-o", tmp_path / "o", "--format", "geojson,radius,json").status
        == 0
    )
    skeleton = midrib.Skeleton.load(tmp_path / "o/a.json")
    assert (lengths(skeleton)[0], skeleton.units) == (pytest.approx(90 * metres, rel=0.02), "m")
    line = json.loads((tmp_path / "o/a.geojson").read_text())["features"][0]
    longitudes, latitudes = np.transpose(line["geometry"]["coordinates"])
    assert (longitudes.min(), latitudes[0]) == pytest.approx(place, abs=0.015)
    on_the_earth = Geod(ellps="WGS84").line_length(longitudes, latitudes)
    assert on_the_earth == pytest.approx(line["properties"]["length"], rel=0.002)
    assert read(tmp_path / "o/a.radius.tif").calibration == read(path).calibration


@pytest.fixture
def stack(tmp_path):
    """Three planes, each with one rod."""

    def write(axes, **metadata):
        planes = np.uint8([255 * (label == LABELS) for label in (1, 2, 3)])
        tifffile.imwrite(
            tmp_path / "a.tif", planes, imagej=True, metadata={"axes": axes, **metadata}
        )
        return tmp_path / "a.tif"

    return write


def test_channels_are_chosen_from_1(stack):
    with pytest.raises(midrib.MidribError, match=r"channels 1, 2, 3.*--channel"):
        midrib.skeletonize(stack("CYX"))
    assert set(np.argwhere(midrib.skeletonize(stack("CYX"), channel=2).pixels)[:, 0]) <= {50, 51}


def test_a_z_stack_is_not_taken_for_time(stack):
    with pytest.raises(midrib.MidribError, match=r"z-stack.*--project.*--frames"):
        next(midrib.frames(stack("ZYX")))
    assert len(midrib.skeletonize(stack("ZYX"), project="max").objects) == 3
    assert [each.index for each in midrib.frames(stack("ZYX"), frames="1:")] == [1, 2]


def test_a_time_lapse_has_its_times(stack):
    assert [each.time for each in midrib.frames(stack("TYX", finterval=2.5))] == [0, 2.5, 5]


def test_too_many_planes_are_refused(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", RODS, description="ImageJ=1.53\nimages=9000000\n", metadata=None
    )
    with pytest.raises(midrib.MidribError, match="limit"):
        next(midrib.frames(tmp_path / "a.tif"))


def test_a_16_bit_png_and_its_array_agree(tmp_path):
    cv2.imwrite(tmp_path / "a.png", labels := np.uint16([0, 7, 255, 3000])[LABELS])
    assert midrib.skeletonize(tmp_path / "a.png").named(None) == midrib.skeletonize(labels)


def test_the_real_files(real_data):
    neuron = midrib.skeletonize(real_data / "files/neuron-mask.tif")
    assert (neuron.calibration.x, neuron.units) == (pytest.approx(0.16, rel=0.01), "um")
    assert read(real_data / "files/delta-mask.tif").calibration.x == pytest.approx(30, rel=0.001)


@pytest.mark.parametrize(
    ("raster", "centre"), [(1, (15.5, 59.5)), (2, (15, 60))], ids=["area", "point"]
)
def test_a_maps_tie_point_is_a_corner_or_a_centre_as_it_says(tmp_path, raster, centre):
    geotiff(tmp_path / "a.tif", 4326, (15, 60), 1, raster)
    place = read(tmp_path / "a.tif").calibration.place
    assert place.to_map(np.zeros((1, 2)))[0] == pytest.approx(centre)
