"""From an array to `Skeleton.pixels`, against VGG16's convolutions alone in PyTorch float32.

Also plots each model's F, from its card, against its time.

python benchmarks/detection.py SK-LARGE docs/pictures/accuracy-and-time.png
"""

import sys
from functools import partial

import torch
from matplotlib.figure import Figure
from timing import best_times

import midrib
from midrib.datasets import open_dataset
from midrib.inference.card import bundled_names
from midrib.nn.network import normalise
from midrib.nn.vgg16 import Vgg16

PUBLISHED = {"UNVEIL": 0.792, "DeepFlux": 0.737, "Xiao et al.": 0.692}


def pixels(detector, thorough, picture):
    return detector(picture, thorough=thorough).pixels


def plot(times, scores, path):
    figure = Figure((7, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Milliseconds a picture", ylabel="F on SK-LARGE")
    for name, f in PUBLISHED.items():
        axes.axhline(f, color="0.8", linewidth=1)
        axes.annotate(
            f"{name}, as published", (0.01, f + 0.002), xycoords=("axes fraction", "data")
        )
    axes.axvline(1000 * times["VGG16"], color="0.6", linestyle=":", label="VGG16's convolutions")
    for name, f in scores.items():
        axes.plot(1000 * times[name], f, "o", color="C0")
        place = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
        axes.annotate(name, (1000 * times[name], f), color="C0", **place)
    axes.margins(0.15)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main(dataset, picture_file=None):
    pictures = [pair.read()[0] for pair in open_dataset(dataset).split("test")[::15]]
    vgg16 = torch.inference_mode()(Vgg16(width=1))
    contenders = {"VGG16": lambda picture: vgg16(normalise(torch.tensor(picture[None])))}
    scores = {}
    for detector in map(midrib.load, bundled_names()):
        for result in detector.card.scores:
            if result.dataset == "SK-LARGE" and result.split in ("test", "test, thorough"):
                name = detector.name + result.split.removeprefix("test")
                contenders[name] = partial(pixels, detector, "thorough" in name)
                scores[name] = result.f
    times = best_times(contenders, pictures, rounds=2)
    for name, seconds in times.items():
        print(f"{name:18} {1000 * seconds:6.1f} ms, ratio {times['VGG16'] / seconds:.2f}")
    if picture_file:
        plot(times, scores, picture_file)


if __name__ == "__main__":
    main(*sys.argv[1:])
