"""The page with a 12-megapixel picture of over 5,000 branches: panning, and the wait for an edit.

python benchmarks/page.py
"""

import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

SHAPE, CELL, EDITS = (3000, 4000), 68, 7
# Both run in the browser: the time from each click to the next stroke, and between frames.
WATCH = """() => {
  window.waits = []; window.gaps = []; let clicked = null, last = performance.now();
  addEventListener('click', () => clicked = performance.now(), true);
  const stroke = CanvasRenderingContext2D.prototype.stroke;
  CanvasRenderingContext2D.prototype.stroke = function () {
    if (clicked) { const since = clicked; clicked = null;
      requestAnimationFrame(() => waits.push(performance.now() - since)); }
    stroke.apply(this, arguments);
  };
  const tick = (now) => { gaps.push(now - last); last = now; requestAnimationFrame(tick); };
  requestAnimationFrame(tick);
}"""


def mesh():
    """One connected net, which is the slowest to edit."""
    rng, picture = np.random.default_rng(0), np.zeros(SHAPE, np.uint8)
    places = np.stack(np.meshgrid(*(np.arange(40, side - 30, CELL) for side in SHAPE[::-1])), 2)
    places = np.int32(places + rng.integers(-14, 15, places.shape))
    for line in *places, *places.swapaxes(0, 1):
        cv2.polylines(picture, [line.copy()], False, 255, int(rng.integers(3, 9)))
    return picture


def measure(page, path):
    page.get_by_role("radio", name="A mask").click()
    page.locator("input[type=file]").set_input_files(path)
    page.get_by_role("button", name="Branches").click()
    page.locator("tbody tr").nth(9).wait_for(timeout=120_000)
    print(page.locator(".q-table__bottom-item").last.inner_text().split()[-1], "branches")
    page.get_by_role("button", name="Objects", exact=True).click()
    page.get_by_role("button", name="Cut").click()
    time.sleep(2)
    page.evaluate(WATCH)
    box = page.locator(".viewer img").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for step in range(EDITS):
        page.mouse.click(x + 23 * step, y + 9 * step)
        time.sleep(2)
    waits = page.evaluate("waits")
    print(f"a cut shows in {statistics.median(waits):.0f} ms (median of {len(waits)})")
    page.mouse.move(x, y)
    page.mouse.wheel(0, -250)
    time.sleep(2)
    page.mouse.down()
    page.evaluate("gaps = []")
    for turn in np.linspace(0, 4 * np.pi, 150):
        page.mouse.move(x + 120 * np.sin(turn), y + 120 * (1 - np.cos(turn)))
    gaps = page.evaluate("gaps")
    print(f"panning: {1000 / np.mean(gaps):.0f} frames a second; the slowest {max(gaps):.0f} ms")


def main():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        command = [sys.executable, "-m", "midrib", "serve", "--port", str(probe.getsockname()[1])]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            cv2.imwrite(path := Path(folder, "mesh.png"), mesh())
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1400, "height": 1000})
            page.goto(server.stdout.readline().strip())
            measure(page, path)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
