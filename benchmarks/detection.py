"""From an array to `Skeleton.pixels`, against VGG16's convolutions alone in PyTorch float32.

python benchmarks/detection.py SK-LARGE
"""

import sys

import torch
from timing import best_times

import midrib
from midrib.datasets import open_dataset
from midrib.inference.card import bundled_names
from midrib.nn.network import normalise
from midrib.nn.vgg16 import Vgg16


def main(dataset):
    pictures = [pair.read()[0] for pair in open_dataset(dataset).split("test")[::15]]
    vgg16 = torch.inference_mode()(Vgg16(width=1))
    contenders = {"VGG16": lambda picture: vgg16(normalise(torch.tensor(picture[None])))}
    for name in bundled_names():
        contenders[name] = lambda picture, name=name: midrib.detect(picture, name).pixels
    times = best_times(contenders, pictures, rounds=2)
    for name, seconds in times.items():
        print(f"{name:8} {1000 * seconds:6.1f} ms, ratio {times['VGG16'] / seconds:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
