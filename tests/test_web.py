import io
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from conftest import rows_in
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from shapes import rectangle, rod, star, three_rods

from midrib.inference.detector import Detector
from midrib.web.bench import MOST_BYTES, Bench
from midrib.web.item import Settings

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
expect.set_options(timeout=30_000)
RODS = three_rods()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs Chromium on the PATH")
    folder = tmp_path_factory.mktemp("served")
    (folder / "secret.txt").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "midrib", "serve", "--port", str(port)]
    log = tmp_path_factory.mktemp("log") / "errors"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        yield process.stdout.readline().strip()
        process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()
    assert [each.name for each in folder.iterdir()] == ["secret.txt"]


@pytest.fixture(scope="module")
def browser(server):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(server, browser):
    with browser.new_context(viewport={"width": 1300, "height": 1100}) as context:
        page, requested = context.new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(server)
        expect(page.get_by_text("Add pictures, or try a sample.")).to_be_visible()
        yield page
        assert [url for url in requested if not url.startswith((server, "data:", "blob:"))] == []


@pytest.fixture
def add(page, tmp_path):
    """Each picture is a name and an array, or the bytes of its file."""

    def add(*pictures, kind=None):
        if kind:
            page.get_by_role("radio", name=kind).click()
        paths = []
        for number, (name, content) in enumerate(pictures):
            (folder := tmp_path / f"in{number}").mkdir(exist_ok=True)
            paths.append(path := folder / name)
            path.write_bytes(content) if isinstance(content, bytes) else Image.fromarray(
                content
            ).save(path)
        page.locator("input[type=file]").set_input_files(paths)

    return add


@pytest.fixture
def download(page, tmp_path):
    def download():
        with page.expect_download() as pending:
            press(page, "Download all")
        shutil.rmtree(tmp_path / "got", ignore_errors=True)
        zipfile.ZipFile(pending.value.path()).extractall(tmp_path / "got")
        return tmp_path / "got"

    return download


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def rows(page):
    return page.locator("tbody tr")


def click_at(page, *points, shape=RODS.shape):
    """At rows and columns of the picture."""
    expect(picture := page.locator(".viewer img")).to_be_visible()
    for row, column in points:
        box = picture.bounding_box()
        zoom = box["width"] / shape[1]
        page.mouse.click(box["x"] + zoom * (column + 0.5), box["y"] + zoom * (row + 0.5))


def tapes(folder, table="objects"):
    return [float(row["tip_to_tip_length"]) for row in rows_in(folder / f"{table}.csv")]


def test_the_download_is_what_the_command_writes_and_what_is_on_screen(
    page, add, download, run, tmp_path
):
    disc = np.hypot(*(np.indices((60, 60)) - 30)) < 20
    add(
        ("bar.png", rectangle(120, 12, 0)), ("disc.png", disc), ("bad.png", b"hello"), kind="A mask"
    )
    expect(rows(page)).to_have_count(1)
    page.get_by_label("Pixel size").fill("0.5mm")
    press(page, "Use this size for all")
    got = download()
    assert tapes(got) == pytest.approx([60, 20], abs=0.6)
    expect(rows(page).locator("td").nth(2)).to_have_text(re.compile(r"^(60|59\.|60\.)"))
    for path in tmp_path.glob("in?/*"):
        shutil.copy(path, tmp_path / "in0") if path.parent.name != "in0" else None
    options = "--format", "csv,overlay,json", "--pixel-size", "0.5mm"
    run("skeletonize", tmp_path / "in0", "-o", tmp_path / "made", *options)
    ours, theirs = (
        {p.name: p.read_bytes() for p in f.glob("[!.]*")} for f in (got, tmp_path / "made")
    )
    assert ours == theirs


def test_corrections_reach_the_download_and_survive(page, add, download):
    add(("rods.png", RODS), ("star.png", star()), kind="A mask")
    expect(rows(page)).to_have_count(3)
    click_at(page, (80, 60))
    expect(page.locator("tr.selected td").nth(1)).to_have_text("3")
    press(page, "Remove")
    expect(rows(page)).to_have_count(2)
    press(page, "Cut")
    click_at(page, (20, 45))
    expect(rows(page)).to_have_count(3)
    press(page, "Join")
    click_at(page, (20, 100), (50, 100))
    expect(rows(page)).to_have_count(2)
    press(page, "Undo")
    expect(rows(page)).to_have_count(3)
    press(page, "Region")
    click_at(page, (5, 5), (35, 115))
    expect(rows(page)).to_have_count(2)
    press(page, "Scale")
    click_at(page, (50, 10), (50, 110))
    page.get_by_label("Known length").fill("10")
    press(page, "Set the scale")
    expect(page.get_by_text("Tip to tip length (mm)").first).to_be_visible()
    page.locator(".pictures").get_by_text("star.png").click()
    expect(rows(page)).to_have_count(1)
    page.reload()
    page.get_by_label("Prune branches below (pixels)", exact=True).fill("20")
    page.keyboard.press("Tab")
    expect(page.get_by_text("This discards your corrections to rods.png.")).to_be_visible()
    press(page, "Cancel")
    assert tapes(download())[:2] == pytest.approx([6, 3], abs=0.2)


def test_doubts_are_asked_in_the_pages_own_terms(page, add, download):
    add(("dark.png", (RODS == 0) * np.uint8(255)))
    press(page, "Measure it as a mask")
    expect(page.get_by_role("status").first).to_contain_text("Which parts are the objects?")
    press(page, "The dark parts")
    expect(rows(page)).to_have_count(3)
    prune = page.get_by_label("Prune branches below (pixels)", exact=True)
    prune.fill("5000")
    expect(page.get_by_text("Give a number from 0 to 120")).to_be_visible()
    assert tapes(download()) == pytest.approx([90] * 3, abs=1)


def test_a_stack_steps_by_frame_and_strands_have_rows(page, add, download):
    planes = [rod(80, 6, 0, 100) | (rod(60, 6, 70, 100) & bool(k)) for k in range(2)]
    tifffile.imwrite(
        stack := io.BytesIO(), np.uint8(planes) * 255, imagej=True, metadata={"axes": "ZYX"}
    )
    add(("stack.tif", stack.getvalue()), kind="A mask")
    press(page, "Plane by plane")
    press(page, "Strands")
    page.get_by_label("Frame", exact=True).fill("1")
    expect(rows(page)).to_have_count(2)
    rows(page).first.click()
    press(page, "Remove")
    expect(rows(page)).to_have_count(1)
    assert tapes(download(), "strands") == pytest.approx([86, 66], abs=2)


def test_odd_files_are_named_and_the_rest_go_on(page, add, tmp_path):
    add(("a.png", RODS), ("a.png", star()), ("<img src=x>.png", b"hello"), kind="A mask")
    page.locator(".pictures").get_by_text("<img src=x>.png").click()
    expect(page.get_by_text("<img src=x>.png: is not a picture")).to_be_visible()
    page.locator(".pictures").get_by_text("a (2).png").click()
    expect(rows(page)).to_have_count(1)
    with (tmp_path / "<b>huge.tif").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    page.locator("input[type=file]").set_input_files(file.name)
    expect(page.get_by_text("Left out <b>huge.tif")).to_be_visible()
    assert page.locator("img[src=x]").count() == 0


def test_samples_and_a_change_of_model_that_keeps_the_place(page, download):
    for _ in range(2):
        press(page, "Sample: Objects")
    expect(page.locator(".q-item--active")).to_contain_text(
        re.compile(r"camera \(2\).png\s*\d+ object")
    )
    page.get_by_text("More settings").click()
    page.get_by_label("Model", exact=True).click()
    page.get_by_role("option", name="fast").click()
    assert {row["model"] for row in rows_in(download() / "pictures.csv")} == {"fast"}
    expect(page.locator(".q-item--active").first).to_contain_text("camera (2).png")


def test_it_works_from_the_keyboard_and_at_a_phones_width(page, add):
    page.set_viewport_size({"width": 360, "height": 740})
    add(("rods.png", RODS), kind="A mask")
    expect(rows(page)).to_have_count(3)
    expect(page.locator(".viewer img")).to_be_visible()
    page.get_by_label("Picture", exact=True).press("Enter")
    expect(page.locator("tr.selected td").nth(1)).to_have_text("2")
    page.keyboard.press("Delete")
    expect(rows(page)).to_have_count(2)
    page.keyboard.press("Control+z")
    expect(rows(page)).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_it_serves_only_its_own_files_to_its_own_name(page, server):
    assert server.startswith("http://127.0.0.1:")
    for place in "secret.txt", "picture/secret.txt":
        assert page.request.get(f"{server}/{place}").status == 404
    assert page.request.get(server, headers={"Host": "other.invalid"}).status == 400


def test_another_threshold_does_not_run_the_network(tmp_path, photo, monkeypatch):
    bench = Bench(tmp_path / "0", Settings("fast", 0.1))
    Image.fromarray(photo).save(path := bench.place_for("../a.png"))
    item, counts = bench.add(path), []
    for threshold in 0.1, 0.9:
        bench.settings = Settings("fast", threshold)
        bench.work()
        counts.append(item.history[-1].pixels.sum())
        monkeypatch.setattr(Detector, "maps", None)
    assert counts[0] > counts[1]
    assert (path.name, path.parent.parent) == ("a.png", Path(tmp_path))
