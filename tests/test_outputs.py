"""An output folder is always true: nothing in it is lost, and nothing stale passes for current."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import PureWindowsPath

import numpy as np
import psutil
import pytest
from conftest import ROOT, rows_in
from PIL import Image
from shapes import rectangle, star, three_rods

import midrib
from midrib.base.owned import locked
from midrib.batch.inputs import _below, _common_roots


@pytest.fixture
def day(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "day").mkdir()
    Image.fromarray(star()).save("day/a.png")
    Image.fromarray(three_rods()).save("day/b.png")
    return tmp_path / "day"


@pytest.fixture
def measured(run, day):
    def measure(*arguments, formats="csv,json"):
        return run("skeletonize", *(arguments or ["day"]), "-o", "out", "--format", formats)

    assert measure().status == 0
    return measure


def column(day, name, table="objects"):
    return [(row["file"], row[name]) for row in rows_in(day.parent / f"out/{table}.csv")]


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_another_days_file_of_one_name_is_refused_before_anything_is_written(day, measured):
    before = snapshot(day.parent / "out")
    shutil.copytree(day, "day2")
    Image.fromarray(star(seed=2)).save("day2/b.png")
    status, _, err = measured("day2")
    assert (status, "another b.png" in err) == (2, True)
    assert snapshot(day.parent / "out") == before


def test_one_file_again_changes_only_its_rows(day, measured):
    measured("day/a.png", "--prune", 200)
    assert column(day, "ends") == [("a.png", "2"), *[("b.png", "2")] * 3]


def test_an_input_that_turns_unreadable_keeps_its_rows_and_is_marked(day, measured):
    (day / "a.png").write_text("gone")
    assert measured().status == 1
    assert column(day, "status")[:2] == [("a.png", "outdated"), ("b.png", "done")]
    assert "not a picture" in column(day, "note", "pictures")[0][1]
    assert (day.parent / "out/a.json").exists()


@pytest.mark.parametrize("name", ["objects.csv", "a.json", "a.branches.csv"])
def test_what_a_person_changed_needs_overwrite(day, measured, name):
    path = day.parent / "out" / name
    path.write_bytes(edited := path.read_bytes() + b" my note")
    status, _, err = measured("day", "--prune", 3)
    assert (status, f"{name}: has been changed" in err, path.read_bytes()) == (1, True, edited)
    assert measured("day", "--prune", 3, "--overwrite").status == 0
    assert b"my note" not in path.read_bytes()


def test_a_report_spares_a_persons_own_page(run, tmp_path, rods):
    (tmp_path / "index.html").write_text("mine")
    assert "--overwrite" in run("evaluate", rods, "--model", "fast", "--report", tmp_path).err
    assert (tmp_path / "index.html").read_text() == "mine"


def test_no_stale_file_passes_for_current(day, measured):
    Image.fromarray(rectangle(90, 20, 0)).save("day/a.png")
    measured(formats="svg")
    assert column(day, "ends")[0] == ("a.png", "2")
    assert len(midrib.Skeleton.load("out/a.json").branches) == 1


def test_a_second_run_into_one_folder_is_refused(day, measured):
    with locked(day.parent / "out"):
        assert "another midrib is writing" in measured().err


def test_workers_end_with_a_killed_command_and_a_rerun_tidies_up(run, day):
    for number in range(150):
        os.link("day/a.png", f"day/{number}.png")
    command = ["skeletonize", "day", "-o", "out", "--format", "csv", "--workers", "2"]
    with subprocess.Popen([sys.executable, "-m", "midrib", *command]) as process:
        while not list(day.parent.glob("out/*.csv")) and process.poll() is None:
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    deadline = time.monotonic() + 20
    while any(map(is_alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(workers) >= 2
    assert not any(map(is_alive, workers))
    (half := day.parent / "out" / f".{'0' * 32}.part").touch()
    assert run(*command[:-2], "--workers", 1).status == 0
    assert (half.exists(), len(column(day, "status", "pictures"))) == (False, 152)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_folder_of_release_0_2_is_recognised(day, run):
    shutil.copytree(ROOT / "tests/stored/output-1", "out", copy_function=shutil.copy)
    old = rows_in(day.parent / "out/objects.csv")
    assert run("skeletonize", "day/b.png", "-o", "out", "--format", "csv").status == 0
    assert column(day, "length")[-1] == ("bar.png", old[0]["length"])
    assert len(column(day, "length")) == 4


def test_every_picture_has_a_row_with_its_totals(day, run):
    Image.new("L", (9, 9)).save("day/empty.png")
    (day / "failed.png").touch()
    options = "--format", "csv", "--pixel-size", "0.1mm", "--width-classes", "0.5,1.5"
    assert (
        "empty.png: the mask holds no object"
        in run("skeletonize", "day", "-o", "out", *options).err
    )
    _, rods, empty, failed = rows_in(day.parent / "out/pictures.csv")
    assert [(row["status"], row["objects"]) for row in (empty, failed)] == [
        ("empty", "0"),
        ("failed", ""),
    ]
    expected = {"objects": 3, "ends": 6, "length": 24, "mean_width": 1, "length_per_area": 24 / 120}
    expected |= {
        "surface": 24 * np.pi,
        "volume": 6 * np.pi,
        "length_0.5_to_1.5": 24,
        "length_1.5_up": 0,
    }
    assert {name: float(rods[name]) for name in expected} == pytest.approx(expected, rel=0.05)


def test_measure_gives_the_tables_of_saved_skeletons(day, measured, run):
    midrib.Skeleton.load("out/b.json").without(objects=[2]).save("out/b.json")
    assert run("measure", "out", "-o", "again", "--pixel-size", "2mm").status == 0
    rows, before = (rows_in(day.parent / name / "objects.csv") for name in ("again", "out"))
    assert [(row["file"], row["object"]) for row in rows] == [
        ("a.png", "1"),
        ("b.png", "1"),
        ("b.png", "3"),
    ]
    assert float(rows[0]["length"]) == pytest.approx(2 * float(before[0]["length"]))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_stay_themselves(day, run):
    for name in b"caf\xe9.png", b"caf\xe8.png":
        shutil.copy("day/a.png", day / os.fsdecode(name))
    (day / "\x1b[2J.png").touch()
    assert "\x1b" not in run("skeletonize", "day", "-o", "out", "--format", "csv").err
    assert {"caf%E9.png", "caf%E8.png"} < {name for name, _ in column(day, "ends")}


def test_what_windows_leaves_to_the_program(day, run):
    assert "2 done" in run("skeletonize", "day/*.png", "-o", "out").err
    roots = _common_roots([PureWindowsPath("C:/x/y"), PureWindowsPath("D:/z")])
    assert _below(PureWindowsPath("D:/z/a.png"), roots).as_posix() == "D/a.png"


def test_nothing_is_written_to_the_home_folder(day, tmp_path):
    (home := tmp_path / "home").mkdir()
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("ORT", "XDG"))
    }
    command = "detect", "day", "-o", "out", "--model", "fast", "--workers", "2"
    subprocess.run(
        [sys.executable, "-m", "midrib", *command], env=kept | {"HOME": str(home)}, check=True
    )
    assert list(home.iterdir()) == []


def test_an_option_with_no_effect_says_so(day, run):
    with pytest.warns(UserWarning, match="--tile has no effect"):
        midrib.detect("day/a.png", "fast", tile=256)
