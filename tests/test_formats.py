import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import morphio
import networkx
import numpy as np
import pytest
import shapely
import svgelements
import tifffile
from hypothesis import given
from PIL import Image
from shapes import masks, ring, star

import midrib
from midrib.formats import FORMATS

NAME = "=cmd|<b>&'häst\".png"


@pytest.fixture(scope="module")
def skeleton():
    """A star, a ring and a disc."""
    mask = np.pad(star(), ((0, 0), (0, 110)))
    mask[:98, -98:] |= ring(40, 8)
    mask |= np.hypot(*(np.indices(mask.shape) - np.array([200, 300])[:, None, None])) < 9.5
    return midrib.skeletonize(mask, pixel_size="0.5mm").named(NAME)


@pytest.fixture
def written(tmp_path, skeleton):
    def write(name):
        midrib.export(skeleton, path := tmp_path / f"a{FORMATS[name].suffix}")
        return path

    return write


@given(masks())
def test_a_saved_skeleton_loads_equal(tmp_path_factory, mask):
    path = tmp_path_factory.getbasetemp() / "saved.json"
    labels = mask * (1 + np.indices(mask.shape)[1] // 9)
    saved = midrib.skeletonize(labels, min_size=0, pixel_size="0.3um")
    saved.save(path)
    loaded = midrib.Skeleton.load(path)
    assert loaded == saved
    assert np.array_equal(loaded.radius, saved.radius)
    assert np.array_equal(loaded.strength, saved.pixels)


def test_json_of_version_1_opens():
    loaded = midrib.Skeleton.load(Path(__file__).parent / "stored" / "skeleton-1.json")
    assert (loaded.shape, loaded.units) == ((12, 30), "mm")
    assert [(each.label, each.ends, each.loops) for each in loaded.objects] == [
        (4, 3, 0),
        (9, 0, 1),
    ]
    assert loaded.radius[2, 3] == 1.5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "newer midrib"),
        ({"width": 3}, "outside"),
        ({"objects": 1}, "objects"),
    ],
)
def test_bad_json_is_named(written, change, cause):
    path = written("json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(midrib.MidribError, match=f"a.json.*{cause}"):
        midrib.Skeleton.load(path)


def test_json_points_are_x_then_y(written):
    disc = json.loads(written("json").read_bytes())["objects"][-1]
    assert disc["nodes"][0]["points"] == [[300, 200]]


def test_pictures(written, skeleton):
    assert np.array_equal(Image.open(written("skeleton")), 255 * skeleton.pixels)
    assert np.array_equal(Image.open(written("strength")), 255 * skeleton.pixels)
    assert np.array_equal(Image.open(written("mask")), 255 * skeleton.to_mask())
    assert np.array_equal(tifffile.imread(written("radius")), skeleton.radius)
    overlay = np.asarray(Image.open(written("overlay")))
    by_width = overlay[skeleton.pixels][np.argsort(skeleton.radius[skeleton.pixels])]
    assert (by_width[0].argmax(), by_width[-1].argmax()) == (2, 0)  # from blue to red
    assert skeleton._repr_png_().startswith(b"\x89PNG")


def test_csv(written, skeleton):
    rows = list(csv.DictReader(written("csv").read_text("utf-8-sig").splitlines()))
    lengths = {int(row["branch"]): float(row["length"]) for row in rows}
    assert lengths == pytest.approx({each.number: each.length for each in skeleton.branches})
    assert {(row["file"], row["units"]) for row in rows} == {(f"'{NAME}", "mm")}


def test_svg(written, skeleton):
    elements = list(svgelements.SVG.parse(written("svg")).elements())
    lines = {each.id: each for each in elements if isinstance(each, svgelements.Polyline)}
    for branch in skeleton.branches:
        points = [(point.y, point.x) for point in lines[f"branch-{branch.number}"].points]
        assert np.allclose(points, branch.line + 0.5, atol=0.01)
    assert sum(isinstance(each, svgelements.Circle) for each in elements) == 1
    assert NAME in [each.title for each in elements if isinstance(each, svgelements.Title)]


def test_graphml(written, skeleton):
    graph = networkx.read_graphml(written("graphml"), force_multigraph=True)
    assert networkx.is_isomorphic(graph, skeleton.graph())
    assert graph.size("length") == pytest.approx(sum(each.length for each in skeleton.objects))
    assert (graph.graph["units"], graph.graph["source"]) == ("mm", NAME)


def test_geojson(written, skeleton):
    shapes = shapely.from_geojson(written("geojson").read_text("utf-8")).geoms
    assert len(shapes) == len(skeleton.branches) + 1
    assert sum(getattr(each, "is_ring", False) for each in shapes) == 1
    assert shapes[-1] == shapely.Point(300.5, 200.5)
    features = json.loads(written("geojson").read_bytes())["features"]
    shown = [each["properties"]["measurements"]["length"] for each in features]
    assert shown == pytest.approx([each.length / 2 for each in shapes], rel=1e-3)


def test_swc(written, skeleton):
    morphio.set_maximum_warnings(0)
    trees = morphio.Morphology(written("swc"))
    length = sum(
        np.linalg.norm(np.diff(each.points, axis=0), axis=1).sum() for each in trees.iter()
    )
    assert length == pytest.approx(1000 * sum(each.length for each in skeleton.objects), rel=0.005)
    assert trees.diameters.max() == pytest.approx(1000 * skeleton.radius.max(), rel=0.05)
    assert max(each.diameters[0] for each in trees.root_sections) == trees.diameters.max()
    assert "# units: um\n# pixel size: 500 500\n# loops cut open: 1" in written("swc").read_text()


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_skeleton_has_every_format(name):
    assert FORMATS[name].encode(midrib.skeletonize(np.zeros((1, 1), bool)), None)


def test_an_unknown_ending_is_refused(tmp_path, skeleton):
    with pytest.raises(midrib.MidribError, match=r"\.svg"):
        midrib.export(skeleton, tmp_path / "a.pdf")
    with pytest.raises(midrib.MidribError, match="export"):
        skeleton.save(tmp_path / "a.svg")


def test_rsml(written, skeleton):
    document = ElementTree.parse(written("rsml"))
    assert [document.findtext(f"metadata/{tag}") for tag in ("unit", "resolution", "file-key")] == [
        "mm",
        "2",
        NAME,
    ]
    lines = [[(p.get("x"), p.get("y")) for p in line] for line in document.iterfind(".//polyline")]
    lengths = sorted(shapely.LineString(np.array(line, float)).length / 2 for line in lines)
    assert lengths == pytest.approx(sorted(each.length for each in skeleton.strands), rel=1e-3)
    assert document.find("scene/plant/root/root") is not None  # a lateral
