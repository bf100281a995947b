"""Labels as tracing and labelling tools write them."""

import json
import os
import shutil
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array
from scipy.spatial import KDTree
from shapes import photograph_of, rod, star

import midrib
from midrib.datasets import open_dataset
from midrib.datasets.labels import read_label


@pytest.fixture
def build(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "photos", "labels":
        (tmp_path / folder).mkdir()
    return lambda labels="labels", *options: run(
        "dataset", "build", "photos", labels, "-o", "built", *options
    )


def built_labels():
    return [pair.read_label() for pair in open_dataset("built").split("all")]


@pytest.mark.parametrize("ending", ["rsml", "swc", "geojson", "json"])
def test_an_exported_skeleton_is_a_label(build, ending):
    tags = {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um"}}
    tifffile.imwrite("photos/a.tif", photograph_of(star())[..., 0], **tags)
    skeleton = midrib.skeletonize(star(), pixel_size="0.25um")
    midrib.export(skeleton, f"labels/a.{ending}")
    assert build().status == 0
    [label] = built_labels()
    assert len(label.points) == pytest.approx(skeleton.pixels.sum(), rel=0.03)
    assert KDTree(np.argwhere(skeleton.pixels)).query(label.points)[0].max() < 2
    assert np.median(label.radii) == pytest.approx(10, abs=0.5)


def test_a_tracing_with_no_radii_or_of_another_picture(build, tmp_path):
    Image.new("L", (60, 40)).save("photos/a.png")
    (tmp_path / "labels/a.swc").write_text("1 3 500 10 0 1 -1\n2 3 900 10 0 1 1\n")
    assert "lie outside a.png" in build().err
    (tmp_path / "labels/a.swc").write_text(
        "My neuron\r\n\r\n1\t3\t5\t10\t0\t1\t-1\r\n2 3 50 10 0 1 1\r\n"
    )
    assert "tolerance 3px" in build().out
    [label] = built_labels()
    assert (label.points.tolist(), label.radii) == ([[10, x] for x in range(5, 51)], None)


BAR = [[10, 10, 70, 10, 70, 20, 10, 20]]


def coco(annotations, images=({"id": 1, "file_name": "a.png", "height": None, "width": None},)):
    Image.new("L", (80, 100)).save("photos/a.png")
    listed = [{"image_id": 1, "category_id": 1, "segmentation": BAR} | each for each in annotations]
    with open("coco.json", "w") as file:  # noqa: PTH123
        json.dump(
            {"images": images, "categories": [{"id": 1, "name": "x"}], "annotations": listed}, file
        )
    return "coco.json"


@pytest.mark.parametrize("annotation", [{}, {"image_id": "1"}, {"iscrowd": 1}])
def test_coco_as_tools_write_it(build, annotation):
    assert build(coco([annotation])).status == 0
    assert set(built_labels()[0].points[:, 0]) <= {14, 15}


def test_overlapping_coco_objects_are_whole_individuals(build):
    across = {"segmentation": [[35, 2, 45, 2, 45, 90, 35, 90]], "iscrowd": 1}
    assert "--keep-crowds" in build(coco([{}, across])).err
    shutil.rmtree("built")
    build("coco.json", "--keep-crowds")
    assert sorted(np.bincount(built_labels()[0].individuals[:, 0].astype(int))) == pytest.approx(
        [51, 79], abs=3
    )


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"segmentation": {"size": [100, 80], "counts": [10, 500]}}, "do not add up"),
        ({"segmentation": [[10, 10, float("nan"), 10, 70, 20]]}, "no number"),
        ({"image_id": 2}, "no such picture"),
    ],
)
def test_damaged_coco_is_named(build, annotation, cause):
    status, _, err = build(coco([annotation]))
    assert (status, cause in err) == (1, True)


def test_two_coco_pictures_never_share_one_file(build):
    images = [{"id": day, "file_name": f"day{day}/a.png"} for day in (1, 2)]
    assert "would both be" in build(coco([{}, {"image_id": 2}], images)).err


def test_coco_needs_no_torch(build):
    script = "import sys, midrib.cli; sys.modules['torch'] = None; sys.exit(midrib.cli.main())"
    arguments = "dataset", "build", "photos", coco([{}]), "-o", "built"
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    assert len(built_labels()) == 1


def save_pair(photo, mask):
    for path in photo, mask:
        os.makedirs(os.path.dirname(path), exist_ok=True)  # noqa: PTH103, PTH120
        Image.fromarray(rod(30, 8, 0)).save(path)


def test_a_stray_photograph_never_undoes_the_split(build):
    for name in "train/a", "test/b", "stray":
        save_pair(f"photos/{name}.png", f"labels/{name}.png")
    status, _, err = build()
    assert (status, "stray.png: outside the folders" in err) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_with_accents_pair_up_and_stay_apart(build):
    save_pair(unicodedata.normalize("NFD", "photos/häst.png"), "labels/häst.png")
    for name in map(os.fsdecode, (b"caf\xe9.png", b"caf\xe8.png")):
        save_pair(f"photos/{name}", f"labels/{name}")
    assert build().status == 0
    assert len(built_labels()) == 3


def test_matlab_labels_that_are_sparse_or_too_new(tmp_path):
    savemat(tmp_path / "a.mat", {"symmetry": csc_array(np.eye(9))})
    assert len(read_label(tmp_path / "a.mat").points) == 9
    (tmp_path / "a.mat").write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM".ljust(400))
    with pytest.raises(midrib.MidribError, match="-v7"):
        read_label(tmp_path / "a.mat")
