"""From files to results: through the command, with its start-up, and through Python.

python benchmarks/pipeline.py default horses/images
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from timing import best_times

import midrib
from midrib.reading import read
from midrib.reading.folders import list_files


def enlarged(photograph, size, path):
    """With a sensor's noise, without which it would decode and compress too easily."""
    smooth = np.asarray(Image.fromarray(read(photograph).rgb).resize(size))
    noise = np.random.default_rng(0).integers(-6, 7, smooth.shape, np.int16)
    Image.fromarray((smooth + noise).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def pictures(given):
    return list_files(given).found if given.is_dir() else [given]


def decode(given):
    for path in pictures(given):
        with Image.open(path) as image:
            image.load()


def python(model, given):
    for path in pictures(given):
        midrib.detect(path, model).pixels  # noqa: B018, since it is made on first use


def command(options, given):
    arguments = sys.executable, "-m", "midrib", "detect", given, "--overwrite", *options
    subprocess.run(arguments, check=True, capture_output=True)


def main(model, folder):
    photographs = pictures(Path(folder))
    with tempfile.TemporaryDirectory() as scratch:
        cases = {"One small photograph": photographs[0]}
        for megapixels, size in (12, (4000, 3000)), (50, (8160, 6120)):
            path = Path(scratch, f"{megapixels}.jpg")
            cases[f"A JPEG of {megapixels} megapixels"] = enlarged(photographs[0], size, path)
        cases[f"A folder of {len(photographs)}"] = Path(folder)
        options = "--model", model, "-o", Path(scratch, "results")
        contenders = {
            "Pillow's decoding": decode,
            "Python, to `pixels`": partial(python, model),
            "The command, `json` alone": partial(command, [*options, "--format", "json"]),
            "The command": partial(command, options),
        }
        print("| Input |", " | ".join(contenders), "|\n|---|---|---|---|---|")
        for name, given in cases.items():
            times = best_times(contenders, [given], rounds=0 if given.is_dir() else 1)
            cells = (f"{1000 * seconds:,.1f} ms" for seconds in times.values())
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
