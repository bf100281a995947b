"""The whole `midrib evaluate` command against pyEdgeEval, on the same maps and cores.

    python benchmarks/scorer.py SK-LARGE MAPS

The maps are repeated to make some hundreds. pyEdgeEval scores each only once, since it takes
seconds for one, and its start-up is not counted.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from pyEdgeEval.common.binary_label import evaluate_boundaries_threshold
from pyEdgeEval.preprocess import binary_thin, fast_nms

from midrib.datasets import open_dataset
from midrib.evaluation.matching import THRESHOLDS
from midrib.evaluation.scores import precision_recall_f

REPEATS = 10


def peer_counts(job):
    pair, path = job
    label = pair.read_label()
    truth = np.zeros(label.shape, bool)
    truth[tuple(label.points.T)] = True
    strength = np.asarray(Image.open(path).convert("L"), float)
    crest = fast_nms(strength / strength.max())
    return np.stack(evaluate_boundaries_threshold(THRESHOLDS, crest, binary_thin(truth), 0.01), 1)


def main(dataset, maps):
    pairs = open_dataset(dataset).split("test")
    jobs = [(pair, path) for pair in pairs if (path := Path(maps, f"{pair.name}.png")).exists()]
    with tempfile.TemporaryDirectory() as folder:
        for repeat in range(REPEATS):
            for pair, path in jobs:
                links = {
                    "images/test": pair.image_path,
                    "groundTruth/test": pair.label_path,
                    "maps": path,
                }
                for place, source in links.items():
                    Path(folder, place).mkdir(parents=True, exist_ok=True)
                    Path(folder, place, f"{repeat}-{source.name}").symlink_to(source.resolve())
        command = [
            sys.executable,
            "-m",
            "midrib",
            "evaluate",
            folder,
            "--maps",
            f"{folder}/maps",
            "--json",
        ]
        began = time.perf_counter()
        [result] = json.loads(subprocess.check_output(command))
        ours = (time.perf_counter() - began) / result["images"]

    began = time.perf_counter()
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        counts = sum(pool.map(peer_counts, jobs))
    theirs = (time.perf_counter() - began) / len(jobs)
    print(f"midrib      {1000 * ours:7.1f} ms a map, F {result['f']:.4f} ({result['images']} maps)")
    print(f"pyEdgeEval  {1000 * theirs:7.1f} ms a map, F {precision_recall_f(counts)[2].max():.4f}")
    print(f"ratio       {theirs / ours:7.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
