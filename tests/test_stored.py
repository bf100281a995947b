"""What is stored opens whole or not at all, and what is in memory cannot be changed."""

import json
import pickle
import shutil
import warnings

import numpy as np
import pytest
from conftest import ROOT
from shapes import star

import midrib
from midrib.datasets import open_dataset
from midrib.inference import weights

STORED = ROOT / "tests/stored"


def test_a_skeleton_never_changes():
    skeleton = midrib.skeletonize(star())
    with pytest.raises(TypeError):
        skeleton.objects.clear()
    branch = skeleton.branches[0]
    for values in skeleton.radius, skeleton.pixels, branch.points, branch.radii, branch.line:
        with pytest.raises(ValueError, match="read-only"):
            values[:] = 0


def test_a_detector_and_its_skeleton_go_to_other_processes(photo):
    detector = midrib.load("fast")
    skeleton = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(detector))(photo)))
    assert skeleton == detector(photo)
    assert np.array_equal(skeleton.strength, detector(photo).strength)


def test_json_of_version_2_opens_whole():
    stored = json.loads((STORED / "skeleton-2.json").read_text())
    loaded = midrib.Skeleton.load(STORED / "skeleton-2.json")
    assert [each.number for each in loaded.objects] == [1, 3, 4]
    for found, saved in zip(loaded.objects, stored["objects"], strict=True):
        assert (found.area, found.tip_to_tip_length) == pytest.approx(
            (saved["area"], saved["tip_to_tip_length"])
        )


@pytest.mark.parametrize("part", ["stretch", "branch"])
def test_a_skeleton_that_lost_a_part_is_refused(tmp_path, part):
    stored = json.loads(midrib.skeletonize(star()).to_json())
    branches = stored["objects"][0]["branches"]
    if part == "stretch":
        del branches[0]["points"][9:30], branches[0]["radii"][9:30]
    else:
        del branches[0]
    (tmp_path / "a.json").write_text(json.dumps(stored))
    with pytest.raises(midrib.MidribError, match=r"a\.json"):
        midrib.Skeleton.load(tmp_path / "a.json")


def test_weights_that_are_nan_are_refused(tmp_path):
    folder = shutil.copytree(STORED / "run-1", tmp_path / "m")
    stored = weights.read(folder / "weights.npz")
    (folder / "weights.npz").write_bytes(
        weights.encode({k: v * np.nan for k, v in stored.items()}, 16)
    )
    with pytest.raises(midrib.MidribError, match="NaN"):
        midrib.load(folder)


def opened(folder, name):
    if name.startswith("skeleton"):
        return midrib.Skeleton.load(folder / name).pixels.tolist()
    if name.startswith("dataset"):
        [pair] = open_dataset(folder / "dataset-1").split("all")
        return pair.read()[1].points.tolist()
    with warnings.catch_warnings(action="ignore"):
        return midrib.detect(star()[::8, ::8], folder / "run-1").strength.round(3).tolist()


@pytest.mark.parametrize(
    "name",
    [
        *(
            "skeleton-1.json",
            "skeleton-2.json",
            "dataset-1/dataset.json",
            "dataset-1/labels/bar.npz",
        ),
        *("run-1/model.json", "run-1/weights.npz"),
    ],
)
def test_a_damaged_file_opens_right_or_gives_an_error(tmp_path, name):
    expected, content, rng = (
        opened(STORED, name),
        (STORED / name).read_bytes(),
        np.random.default_rng(0),
    )
    refused = 0
    for number in range(25):
        folder = shutil.copytree(STORED, tmp_path / str(number))
        start = rng.integers(len(content))
        stop = start + rng.choice([7, 60, len(content)])
        (folder / name).write_bytes(
            content[:start] + bytes(stop - start) * (number % 2) + content[stop:]
        )
        try:
            assert opened(folder, name) == expected, number
        except midrib.MidribError:
            refused += 1
    assert refused > 10
