"""Draw every output of the bundled `hifi` model, a row for each level, for docs/papers.md.

python benchmarks/side_outputs.py docs/pictures/side-outputs.png
"""

import sys

import numpy as np
import torch
from matplotlib.figure import Figure
from skimage import data

from midrib.base.arrays import resize
from midrib.evaluation.figures import SCALE_COLOURS
from midrib.inference import card, weights
from midrib.nn.build import build_network
from midrib.nn.export import set_weights
from midrib.reading import read
from midrib.training.model import recipe_of

PLACES = {
    **{f"level 1, stages {k + 1}-{k + 2}": (0, k) for k in range(4)},
    "level 1, fused": (0, 4),
    **{f"level 2, stages {k + 1}-{k + 3}": (1, k) for k in range(3)},
    "level 2, fused": (1, 3),
    "both levels, fused": (1, 4),
}


def main(path):
    folder = card.locate("hifi")
    network = build_network(recipe_of(folder).network)
    set_weights(network, weights.unpack(weights.read(folder / card.WEIGHTS)))
    picture = resize(read(data.camera()[40:, :420]).rgb, (288, 256))
    with torch.no_grad():
        outputs = network(torch.tensor(picture[None]))
    figure = Figure((10, 5), layout="constrained")
    colours = np.array(list(SCALE_COLOURS.values())) / 255
    grid = figure.subplots(2, 5)
    for (title, place), output, layout in zip(
        PLACES.items(), outputs, network.layouts, strict=True
    ):
        chances = output[0, : layout.classes].softmax(0)[1:].permute(1, 2, 0).numpy()
        behind = picture / 255 * 0.5 * (1 - chances.sum(2, keepdims=True))
        grid[place].imshow((behind + chances @ colours[: layout.classes - 1]).clip(0, 1))
        grid[place].set_title(title, size=10)
        grid[place].axis("off")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
