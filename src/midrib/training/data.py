"""The datasets of a run, each split into training and validation pictures."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from midrib.base.arrays import Shape
from midrib.base.errors import DatasetError
from midrib.datasets import Dataset, Label, Pair
from midrib.datasets.splits import shuffled
from midrib.reading import read
from midrib.recipes import Schedule

_SAMPLED, _READ_AHEAD = 64, 2000  # labels of a dataset that are kept, and read, before a run


@dataclass(frozen=True)
class Part:
    """One dataset of a run."""

    dataset: Dataset
    train: list[Pair]
    validation: list[Pair]
    shares: tuple[float, float]

    @cached_property
    def shapes(self) -> list[Shape]:
        return [read(pair.image_path).shape for pair in self.train]


def hold_out(dataset: Dataset, schedule: Schedule) -> Part:
    """The same pictures validate whatever the seed, so that runs compare."""
    train, validation = dataset.split("train"), dataset.splits.get("val")
    if not validation:
        # By file name, so that augmented copies in other folders stay on one side.
        names = list({Path(pair.name).name for pair in train})
        if len(names) < 2:
            raise DatasetError(f"{dataset.folder}: needs at least 2 training pictures")
        count = min(max(round(schedule.validation * len(names)), 1), len(names) - 1)
        count = min(count, schedule.most_validation_images)
        held = set(shuffled(names, seed=0)[:count])
        validation = [pair for pair in train if Path(pair.name).name in held]
        train = [pair for pair in train if Path(pair.name).name not in held]
    validation = validation[: schedule.most_validation_images]
    return Part(dataset, train, validation, schedule.shares.get(dataset.name, (1, 1)))


def survey(dataset: Dataset) -> list[Label]:
    """A sample of the training labels. A bad one should stop a run now, and not an hour in."""
    pairs = {pair.name: pair for pair in dataset.split("train")}
    sample: list[Label] = []
    for place, name in enumerate(shuffled(list(pairs), seed=0)):
        wanted = len(sample) < _SAMPLED
        if wanted or place < _READ_AHEAD or not pairs[name].label_path.is_file():
            label = pairs[name].read_label()
            if wanted and len(label.points):
                sample.append(label)
    if not sample:
        raise DatasetError(f"{dataset.folder}: its training labels have no skeleton pixels")
    return sample
