import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import rows_in
from PIL import Image
from shapes import rod, star

from midrib.formats import FORMATS


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    for name, mask in ("a.png", star()), ("a.JPG", rod(60, 12, 20)), ("deep/häst.v2.tif", star()):
        Image.fromarray(mask).convert("L").save(tmp_path / "in" / name)
    (tmp_path / "in/notes.txt").write_text("not a picture")
    (tmp_path / "in/._a.png").write_text("nor is this")
    return tmp_path / "in"


def listing(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in found if ".midrib" not in path.parts)


def objects(folder):
    return rows_in(folder / "objects.csv")


def test_the_tree_is_mirrored_and_stems_never_collide(run, tmp_path, tree):
    assert run("skeletonize", tree, "-o", tmp_path / "out").status == 0
    stems = "a.JPG", "a.png", "deep/häst.v2"
    assert listing(tmp_path / "out") == [s + e for s in stems for e in (".json", ".overlay.png")]


def test_stems_never_collide_across_runs(run, tmp_path, tree):
    for name in "a.png", "a.JPG", "a.png":
        run("skeletonize", tree / name, "-o", tmp_path / "out", "--format", "json")
    assert listing(tmp_path / "out") == ["a.JPG.json", "a.json"]


def test_detect_writes_every_format(run, tmp_path, photo):
    Image.fromarray(photo).save(tmp_path / "a.jpg")
    formats = [word for name in FORMATS for word in ("--format", name)]
    assert (
        run(
            "detect", tmp_path / "a.jpg", "-o", tmp_path / "out", *formats, "--pixel-size", "2mm"
        ).status
        == 0
    )
    assert set(listing(tmp_path / "out")) == {
        *("pictures.csv", "objects.csv", "strands.csv"),
        *(f"a{f.suffix}" for f in FORMATS.values()),
    }
    assert {(row["file"], row["units"]) for row in objects(tmp_path / "out")} == {("a.jpg", "mm")}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_bad_file_is_named_and_the_rest_go_on(run, tmp_path, tree, workers):
    (tree / "bad.png").write_text("hello")
    options = "-o", tmp_path / "out", "--format", "csv", "--workers", workers
    status, _, err = run("skeletonize", tree, tmp_path / "absent", *options)
    assert status == 1
    assert "bad.png: is not a picture" in err
    assert "absent: no such file" in err
    rows = [(row["file"], row["ends"]) for row in objects(tmp_path / "out")]
    assert rows == [("a.JPG", "2"), ("a.png", "5"), ("deep/häst.v2.tif", "5")]


def test_a_rerun_redoes_only_what_changed(run, tmp_path, tree):
    def redone(*options):
        err = run("skeletonize", tree, "-o", tmp_path / "out", "--format", "csv", *options).err
        assert len(objects(tmp_path / "out")) == 3
        return int(err.splitlines()[-1].split()[0])

    assert [redone(), redone()] == [3, 0]
    Image.fromarray(star(seed=1)).save(tree / "a.png")
    (tmp_path / "out/a.JPG.branches.csv").unlink()
    assert redone() == 2
    assert [redone("--prune", 9), redone("--prune", 9), redone()] == [3, 0, 3]
    assert [redone("--format", "svg"), redone("--overwrite")] == [3, 3]


@pytest.mark.parametrize("output", [".", "results"])
def test_results_are_never_read_as_inputs(run, tree, output):
    command = "skeletonize", tree, "-o", tree / output, "--format", "mask", "--format", "overlay"
    run(*command)
    assert run(*command).err.endswith("passed over notes.txt\n0 done, 3 already done, 0 failed\n")


def test_nothing_of_the_users_is_overwritten(run, tree):
    folder = tree / "deep"
    for name, format_name in ("häst.v2.json", "json"), ("objects.csv", "csv"):
        (folder / name).write_text("mine")
        assert (
            "--overwrite" in run("skeletonize", folder, "-o", folder, "--format", format_name).err
        )
        assert (folder / name).read_text() == "mine"
    shutil.copy(tree / "a.png", folder / "häst.v2.mask.png")
    status, _, err = run("skeletonize", folder, "-o", folder, "--format", "mask", "--overwrite")
    assert status == 2
    assert "is an input" in err


def test_a_full_disk_leaves_no_half_files(run, tmp_path, tree, monkeypatch):
    write = Path.write_bytes

    def fill(path, content):
        write(path, content[:1000])
        if len(content) > 1000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        status, _, err = run("skeletonize", tree, "-o", tmp_path / "out")
    assert (status, listing(tmp_path / "out")) == (1, [])
    assert "a.png.overlay.png: cannot be written: No space left" in err
    assert "3 done" in run("skeletonize", tree, "-o", tmp_path / "out").err


@pytest.mark.parametrize(
    "options",
    [
        "--format pdf",
        "--prune -1",
        "--pixel-size 3",
        "--workers 0",
        "--threshold 2",
        "--tile 5",
        "--nonsense",
    ],
)
def test_wrong_usage(run, tmp_path, tree, options):
    status, out, err = run("detect", tree, "-o", tmp_path / "out", *options.split())
    assert (status, out, (tmp_path / "out").exists()) == (2, "", False)
    assert err


@pytest.mark.parametrize(
    ("module", "extra", "command"),
    [
        ("torch", "train", "train data -o run"),
        ("nicegui", "web", "serve"),
        ("distributed", "cluster", "skeletonize in -o out --scheduler 127.0.0.1:1"),
    ],
)
def test_a_missing_extra_is_named(tree, module, extra, command):
    script = f"import sys, midrib.cli; sys.modules['{module}'] = None; sys.exit(midrib.cli.main())"
    ran = subprocess.run(
        [sys.executable, "-c", script, *command.split()],
        cwd=tree.parent,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 1
    assert f"pip install '.[{extra}]'" in ran.stderr
    assert "Traceback" not in ran.stderr
