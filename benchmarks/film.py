"""The command on a film of one worm, against its authors' tracker, and against the model's time.

    python benchmarks/film.py worm-film

The folder holds worm.mp4, and reference.csv with the head, tail and length in most frames.
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import midrib


def rows_in(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def place(row, name):
    return complex(float(row[f"{name}_x"]), float(row[f"{name}_y"]))


def timed_command(film, *options):
    with tempfile.TemporaryDirectory() as output:
        arguments = "detect", film, "--model", "lines", "-o", output, *options
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "midrib", *arguments], check=True, capture_output=True
        )
        return time.perf_counter() - began, rows_in(Path(output, "objects.csv"))


def main(folder):
    film, known = Path(folder, "worm.mp4"), rows_in(Path(folder, "reference.csv"))
    seconds, rows = timed_command(film, "--format", "csv")
    by_length = sorted(rows, key=lambda row: float(row["tip_to_tip_length"]))
    worms = {row["frame"]: row for row in by_length}
    print(f"{len(rows)} rows in {len(worms)} frames; {len({row['track'] for row in rows})} tracks")
    pairs = [(worms[each["frame"]], each) for each in known]
    head_first = [
        abs(place(row, "start") - place(true, "head"))
        + abs(place(row, "end") - place(true, "tail"))
        < abs(place(row, "start") - place(true, "tail"))
        + abs(place(row, "end") - place(true, "head"))
        for row, true in pairs
    ]
    print(f"swaps of head and tail: {np.count_nonzero(np.diff(head_first))}")
    errors = [float(row["tip_to_tip_length"]) / float(true["length"]) - 1 for row, true in pairs]
    print(f"median length error: {np.median(np.abs(errors)):.1%}, signed {np.median(errors):+.1%}")
    # The tracker gives up on most coils, so those are held against its median length.
    usual = np.median([float(each["length"]) for each in known])
    coiled = [
        float(row["tip_to_tip_length"]) / usual - 1 for row in worms.values() if row["loops"] != "0"
    ]
    print(f"in {len(coiled)} coiled frames: {np.median(np.abs(coiled)):.1%}")
    detector, frames = midrib.load("lines"), [frame.rgb for frame in midrib.frames(film)]
    began = time.perf_counter()
    for frame in frames:
        detector(frame)
    alone = time.perf_counter() - began
    print(f"the command {seconds:.1f} s; the model {alone:.1f} s; ratio {seconds / alone:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
