import csv
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from shapes import star

from midrib.inference.detector import Detector
from midrib.web.page import _views
from midrib.web.pictures import analyse

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
in_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "secret.txt").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = Path(__file__).parent / "stored" / "run-1"
    command = [sys.executable, "-m", "midrib", "serve", "--port", str(port), "--model", own]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip(), folder
        process.terminate()


@pytest.fixture
def page(server):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(server[0])
        yield page
        assert [url for url in requested if not url.startswith((server[0], "data:", "blob:"))] == []


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


@in_browser
def test_from_upload_to_download(page, tmp_path):
    Image.fromarray(star()).save(tmp_path / "star.png")
    (bad := tmp_path / "<img src=x onerror=alert(1)>.png").write_text("hello")
    choose(page, "Model", "none: a mask")
    page.locator("input[type=file]").first.set_input_files([tmp_path / "star.png", bad])
    expect(page.get_by_label("Left out")).to_have_value(re.compile("alert.*png: is not a picture"))
    assert page.locator("img[src=x]").count() == 0
    page.get_by_label("Pixel size").fill("2mm")
    expect(page.get_by_text("mm", exact=True).last).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Download", exact=True).click()
    assert download.value.suggested_filename == "star.branches.csv"
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert sum(float(row["length"]) > 150 for row in rows) == 5


@in_browser
def test_a_sample_and_a_slider(page):
    choose(page, "Model", "default")
    page.get_by_role("button", name="camera").click()
    overlay = page.locator("img[src*='file=']").first
    before = overlay.get_attribute("src")
    page.get_by_label("number input for Threshold").fill("0.1")
    expect(overlay).not_to_have_attribute("src", before)


@in_browser
def test_it_serves_only_its_own_files_to_its_own_name(page, server):
    address, folder = server
    assert address.startswith("http://127.0.0.1:")
    assert page.request.get(f"{address}/gradio_api/file={folder / 'secret.txt'}").status == 403
    assert page.request.get(address, headers={"Host": "other.invalid"}).status == 400


def test_sliders_do_not_run_the_network(tmp_path, photo, monkeypatch):
    Image.fromarray(photo).save(tmp_path / "a.png")
    [picture], _ = analyse([tmp_path / "a.png"], "default")
    monkeypatch.setattr(Detector, "maps", None)
    assert picture.skeleton(0.1, 0, "").pixels.sum() > picture.skeleton(0.8, 20, "").pixels.sum()


def test_the_downloaded_overlay_is_the_one_shown(tmp_path):
    Image.fromarray(star()).save(tmp_path / "a.png")
    [picture], _ = analyse([tmp_path / "a.png"], "none: a mask")
    shown, _, _, download, _ = _views(picture, tmp_path, "overlay", 0.5, 0, None)
    assert np.array_equal(Image.open(download["value"]), shown)
