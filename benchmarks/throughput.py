"""Pictures a second through each bundled model's network on a GPU, in PyTorch with bfloat16.

python benchmarks/throughput.py
"""

import torch
from timing import best_times

from midrib.inference.card import bundled_names
from midrib.inference.maps import on_grid
from midrib.nn.build import build_network
from midrib.recipes import load_recipe

BATCH, PICTURE = 64, (256, 256)  # SK-LARGE's mean area


def main(names):
    print(torch.cuda.get_device_name())
    for name in names:
        recipe = load_recipe(name)
        network = build_network(recipe.network).eval()
        network.to("cuda", memory_format=torch.channels_last)
        shape = on_grid(*(side * recipe.sizing.factor(*PICTURE) for side in PICTURE))
        batch = torch.randint(256, (BATCH, *shape, 3), dtype=torch.uint8)

        def answer(pictures, network=network):
            with torch.inference_mode(), torch.autocast("cuda", torch.bfloat16):
                return [each.cpu() for each in network.maps(network(pictures.cuda()))]

        seconds = best_times({name: answer}, [batch] * 4, rounds=3)[name]
        print(f"{name:8} {shape[1]} x {shape[0]}: {BATCH / seconds:6.0f} pictures a second")


if __name__ == "__main__":
    main(bundled_names())
