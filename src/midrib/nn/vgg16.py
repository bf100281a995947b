"""The thirteen convolutions of VGG16 (Simonyan and Zisserman, 2015)."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from midrib.nn.network import Backbone, published_weights

STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
RECEPTIVE_FIELDS = (5, 14, 40, 92, 196)


class Vgg16(Backbone):
    """Gives the output of every convolution, grouped by stage."""

    def __init__(self, width: float) -> None:
        super().__init__()
        self.channels = [[max(2, round(count * width)) for count in stage] for stage in STAGES]
        counts = [count for stage in self.channels for count in stage]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(before, after, 3, padding=1) for before, after in pairwise([3, *counts])
        )
        for weight in list(self.parameters())[::2]:
            nn.init.kaiming_normal_(weight)

    def forward(self, pictures: Tensor) -> list[list[Tensor]]:
        stages: list[list[Tensor]] = []
        for stage in self.layers().values():
            maps = F.max_pool2d(stages[-1][-1], 2) if stages else pictures
            stages.append([maps := F.relu(each(maps), inplace=True) for each in stage.children()])
        return stages

    def layers(self) -> dict[str, nn.Module]:
        remaining = iter(self.convolutions)
        return {
            f"stage{number}": nn.ModuleList(next(remaining) for _ in stage)
            for number, stage in enumerate(STAGES, 1)
        }

    def load_pretrained(self) -> None:
        source = published_weights("timm/vgg16.tv_in1k")
        places = sorted({int(key.split(".")[1]) for key in source if key.startswith("features.")})
        for convolution, place in zip(self.convolutions, places, strict=True):
            state = {kind: source[f"features.{place}.{kind}"] for kind in ("weight", "bias")}
            convolution.load_state_dict(state)
