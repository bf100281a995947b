import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as codec
from scipy.io import savemat
from shapes import photograph_of, rod

import midrib
from midrib.base.errors import DatasetError
from midrib.datasets import open_dataset
from midrib.datasets.pairing import pair_files

AXIS, EDGE, BODY = np.zeros((3, 21, 30), np.uint8)
AXIS[10, 8:22] = EDGE[6] = EDGE[14] = BODY[7:14] = 1


def picture(path, values=BODY * 200, turn=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    tags = Image.Exif()
    tags[274] = turn
    Image.fromarray(values).save(path, exif=tags)


@pytest.fixture
def own(tmp_path, labelled):
    """Photographs and masks that a test may change."""
    for kind in "photos", "masks":
        shutil.copytree(labelled / kind, tmp_path / kind)
    return tmp_path / "photos", tmp_path / "masks", "-o", tmp_path / "built"


@pytest.mark.parametrize(
    ("folders", "variables", "radius"),
    [
        (("images", "groundTruth"), {"symmetry": AXIS * 77.0, "edge": EDGE}, 4),
        (("images", "groundTruth"), {"skeleton": AXIS, "edge": EDGE}, 4),
        (("images", "groundTruth"), {"symmetry": AXIS}, None),
        (("images", "groundTruth"), {"symmetry": AXIS, "edge": 0 * EDGE}, None),
        (("imgs", "gt"), {"sym": AXIS, "segmentation": BODY}, 3.5),
    ],
)
def test_matlab_layouts(tmp_path, folders, variables, radius):
    picture(tmp_path / folders[0] / "test/a.jpg")
    (labels := tmp_path / folders[1] / "test").mkdir(parents=True)
    [pair] = open_dataset(tmp_path).split("test")
    with pytest.raises(DatasetError, match=r"a\.mat: the label is missing"):
        pair.read()
    (labels / "a.mat").write_text("not MATLAB")
    with pytest.raises(DatasetError, match=r"a\.mat: cannot be read"):
        pair.read()
    savemat(labels / "a.mat", {name: values[:, :-1] for name, values in variables.items()})
    with pytest.raises(DatasetError, match=r"a\.mat: is 29 x 21"):
        pair.read()
    savemat(labels / "a.mat", variables)
    label = pair.read_label()
    assert np.array_equal(label.points, np.argwhere(AXIS))
    assert label.radii is None if radius is None else (label.radii == radius).all()


@pytest.mark.parametrize(
    "line",
    [
        "renamed/test/im/a b.jpg renamed/test/gt/a b.png\r\n\r\n",
        "\ufeffim\\a b.jpg\tgt\\a b.png",
        'image,label\n"test/im/a b.jpg","test/gt/a b.png"\n,\n',
    ],
)
def test_pair_lists(tmp_path, line):
    picture(tmp_path / "test/im/a b.jpg")
    picture(tmp_path / "test/gt/a b.png", AXIS * 9)
    (tmp_path / "test/test_pair.lst").write_bytes(line.encode())
    [pair] = open_dataset(tmp_path).split("test")
    assert pair.read_label().radii.tolist() == [4.5] * 14


def test_the_real_layouts_agree(real_data):
    official = {pair.name: pair for pair in open_dataset(real_data / "SK-LARGE").split("test")}
    for pair in open_dataset(real_data / "sk1491").split("test"):
        expected = np.median(official[pair.name].read_label().radii)
        assert np.median(pair.read_label().radii) == pytest.approx(expected, rel=0.1, abs=1)
    unsized = [name[:8] for name, pair in official.items() if pair.read_label().radii is None]
    assert (len(official), unsized) == (745, ["b42b833d", "fda74a5f"])
    assert len(open_dataset(real_data / "SYM-PASCAL").split("test")) == 788


@pytest.mark.parametrize(
    ("photos", "masks", "expected"),
    [
        ("x.jpg x_2.jpg", "X.PNG x_2_mask.png", {"x.jpg": "X.PNG", "x_2.jpg": "x_2_mask.png"}),
        ("x.jpg y.jpg", "mask-x.png y_2_mask.png", {"x.jpg": "mask-x.png"}),
        ("a/x.jpg b/x.jpg", "b/x_1stHO.png", {"b/x.jpg": "b/x_1stHO.png"}),
        ("21_training.tif", "21_manual1.gif", {"21_training.tif": "21_manual1.gif"}),
        ("x.jpg x.png y.png y_gt.png", None, {"x.jpg": "x.png", "y.png": "y_gt.png"}),
    ],
)
def test_pairing(tmp_path, photos, masks, expected):
    folders = tmp_path / "p", tmp_path / ("m" if masks else "p")
    for folder, names in zip(folders, (photos, masks or ""), strict=True):
        for name in names.split():
            picture(folder / name)
    pairing = pair_files(*folders)
    assert pairing.pairs == {folders[0] / a: folders[1] / b for a, b in expected.items()}
    assert len(pairing.unpaired) == len(f"{photos} {masks or ''}".split()) - 2 * len(expected)


def test_a_built_label_is_what_skeletonize_gives(rods, labelled):
    dataset = open_dataset(rods)
    assert {name: len(pairs) for name, pairs in dataset.splits.items()} == {"test": 2, "train": 8}
    for pair in dataset.split("all"):
        skeleton = midrib.skeletonize(labelled / f"masks/{pair.name}_mask.png")
        assert np.array_equal(pair.read_label().radii, skeleton.radius[skeleton.pixels])


def test_a_dataset_of_version_1_opens():
    dataset = open_dataset(Path(__file__).parent / "stored" / "dataset-1")
    image, label = dataset.split("train")[0].read()
    assert (image.shape, str(dataset.tolerance)) == ((21, 30, 3), "1%")
    assert label.radii.max() == 3.5


def test_thin_structures_get_a_tight_tolerance(run, tmp_path):
    mask = rod(500, 5, 30)
    picture(tmp_path / "a.jpg", photograph_of(mask))
    picture(tmp_path / "a_mask.png", mask)
    assert "tolerance 3px" in run("dataset", "build", tmp_path, tmp_path, "-o", tmp_path / "d").out


def test_ambiguous_masks_need_a_suffix(run, own):
    shutil.copy(own[1] / "rod1_mask.png", own[1] / "rod1_other.png")
    status, _, err = run("dataset", "build", *own)
    assert status == 1
    assert "rod1_mask.png, rod1_other.png" in err
    assert run("dataset", "build", *own, "--suffix", "_mask").status == 0
    assert run("dataset", "build", *own, "--suffix", "_mask").status == 2  # never over another


def test_masks_are_never_silently_misaligned(run, own):
    photos, masks = own[:2]
    picture(masks / "rod0_mask.png")
    picture(photos / "rod1.jpg", np.zeros((64, 64), np.uint8), turn=3)
    picture(photos / "rod2.jpg", turn=6)
    picture(masks / "rod2_mask.png")
    picture(photos / "rod3.jpg", turn=6)
    picture(masks / "rod3_mask.png", BODY.T.copy())  # drawn upright, which its shape shows
    status, _, err = run("dataset", "build", *own)
    assert status == 1
    assert "rod0_mask.png: is 30 x 21" in err
    assert err.count("EXIF") == 2
    assert min(pair.name for pair in open_dataset(own[3]).split("all")) == "rod3"


def test_a_given_split(run, tmp_path, own):
    lines = [
        "file;split",
        "",
        "ROD0.jpg;Test",
        "rod1, validation",
        *(f"rod{n}\ttrain" for n in range(2, 10)),
    ]
    (tmp_path / "split.csv").write_text("\n".join(lines[:-1]))
    assert (
        "no split for rod9.jpg"
        in run("dataset", "build", *own, "--split", tmp_path / "split.csv").err
    )
    (tmp_path / "split.csv").write_text("\n".join(lines))
    assert (
        "1 test, 8 train, 1 val"
        in run("dataset", "build", *own, "--split", tmp_path / "split.csv").out
    )


def test_a_full_disk_stops_the_build_and_it_can_be_repeated(run, own, monkeypatch):
    write = Path.write_bytes

    def fill(path, content):
        if len(list(own[3].glob("images/*"))) > 3:
            raise OSError(28, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        assert run("dataset", "build", *own).err.count("No space left") == 1
    assert run("dataset", "build", *own).status == 0


def test_empty_masks_make_no_dataset(run, own):
    for path in own[1].iterdir():
        picture(path, np.zeros((64, 64), np.uint8))
    assert "no skeleton pixels" in run("dataset", "build", *own).err


@pytest.fixture
def coco(tmp_path):
    picture(tmp_path / "p/a.jpg", np.zeros((100, 80), np.uint8))
    bar = np.zeros((100, 80), np.uint8, order="F")
    bar[40:50, 10:70] = 1
    outlines = [
        (1, 0, [[10, 10, 70, 10, 70, 20, 10, 20]]),
        (2, 0, {"size": [100, 80], "counts": codec.encode(bar)["counts"].decode()}),
        (1, 1, {"size": [100, 80], "counts": [7500, 500]}),
    ]
    document = {
        "images": [{"id": 7, "file_name": "C:\\mine\\a.jpg", "height": 100, "width": 80}],
        "categories": [{"id": 1, "name": "worm"}, {"id": 2, "name": "root"}],
        "annotations": [
            {"image_id": 7, "category_id": category, "iscrowd": crowd, "segmentation": outline}
            for category, crowd, outline in outlines
        ],
    }
    (tmp_path / "coco.json").write_text(json.dumps(document))
    return tmp_path / "p", tmp_path / "coco.json", "-o", tmp_path / "built"


def test_coco(run, coco):
    assert run("dataset", "build", *coco).status == 0
    label = open_dataset(coco[3]).split("train")[0].read_label()
    assert set(label.points[:, 0] // 10) == {1, 4}
    assert label.ignore[:, 75:].all()
    assert label.ignore.sum() == 500


def test_coco_categories_and_crops(run, coco):
    assert "root, worm" in run("dataset", "build", *coco, "--category", "cat").err
    assert run("dataset", "build", *coco, "--category", "Root", "--crop").status == 0
    [pair] = open_dataset(coco[3]).split("train")
    assert pair.read()[1].shape == (16, 66)


def test_check(run, tmp_path, rods):
    folder, sheet = shutil.copytree(rods, tmp_path / "d"), tmp_path / "sheet.png"
    status, out, _ = run("dataset", "check", folder, "--sheet", sheet)
    assert status == 0
    assert "train: 8 pictures" in out
    assert Image.open(sheet).size == (1800, 600)
    splits = open_dataset(folder).splits
    Image.open(splits["train"][0].image_path).save(splits["test"][0].image_path, quality=60)
    splits["train"][1].label_path.unlink()
    status, out, _ = run("dataset", "check", folder, "--sheet", sheet)
    assert status == 1
    assert out.count("are the same picture") == out.count("the label is missing") == 1
