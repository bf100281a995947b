"""The folder of a training run: its plan, its checkpoints and its metrics."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveFloat
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from midrib.base import files
from midrib.base.errors import TrainingError
from midrib.base.files import Document
from midrib.recipes import Recipe


class Plan(Document):
    """All that decides a run's weights."""

    format_version: Literal[1] = 1
    recipe: Recipe
    datasets: list[str]
    base: str | None = None  # the model that it starts from
    teacher: str | None = None  # the model that it imitates
    seed: NonNegativeInt = 0
    minutes: PositiveFloat | None = None  # if given, time and not steps paces the schedule


class Measure(Document):
    step: int
    seconds: float
    loss: float | None = None
    validation_f: float | None = None


class State(Document):
    step: int = 0
    seconds: float = 0
    history: list[Measure] = []
    # With --minutes: how many pictures of each dataset validate, and the time kept for the end.
    validation_images: int | None = None
    closing_seconds: float = 0


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def plan_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def checkpoint_file(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def best_file(self) -> Path:
        return self.folder / "best.safetensors"

    def read_plan(self) -> Plan:
        if not self.plan_file.is_file():
            raise TrainingError(f"{self.folder}: holds no run to resume")
        return files.read_document(self.plan_file, Plan, TrainingError)

    def write_plan(self, plan: Plan) -> None:
        files.write(self.plan_file, plan.model_dump_json(indent=1))

    def write_metrics(self, history: list[Measure]) -> None:
        table = io.StringIO()
        writer = csv.DictWriter(table, list(Measure.model_fields), lineterminator="\n")
        writer.writeheader()
        writer.writerows(measure.model_dump() for measure in history)
        files.write(self.folder / "metrics.csv", table.getvalue())
        files.write(self.folder / "metrics.png", _plot(history))


def write_tensors(path: Path, tensors: dict[str, Tensor], state: State) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    files.write(path, save(plain, {"state": state.model_dump_json()}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], State]:
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
            return tensors, State.model_validate_json(file.metadata()["state"])
    except (OSError, SafetensorError, ValueError) as error:
        raise TrainingError(f"{path}: cannot be read: {files.reason(error)}") from error


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    return {
        f"optimiser/{index}/{name}": tensor
        for index, state in optimiser.state_dict()["state"].items()
        for name, tensor in state.items()
    }


def restore_optimiser(
    optimiser: torch.optim.Optimizer, tensors: dict[str, Tensor], network: torch.nn.Module
) -> None:
    """Takes its own tensors out of `tensors`, which leaves the network's.

    A parameter that the network has gained since the checkpoint starts afresh.
    """
    saved = optimiser.state_dict()
    stored = {each for name, each in network.named_parameters() if name in tensors}
    everything = (each for group in optimiser.param_groups for each in group["params"])
    parameters = [(index, each) for index, each in enumerate(everything) if each in stored]
    for key in [key for key in tensors if key.startswith("optimiser/")]:
        _, place, name = key.split("/")
        (index, parameter), tensor = parameters[int(place)], tensors.pop(key)
        if tensor.ndim:  # the fused optimiser needs its state laid out like the parameter
            tensor = torch.empty_like(parameter).copy_(tensor)
        saved["state"].setdefault(index, {})[name] = tensor
    optimiser.load_state_dict(saved)


def _plot(history: list[Measure]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure((9, 3.5), layout="constrained")
    for place, (key, title) in enumerate([("loss", "Loss"), ("validation_f", "Validation F")], 1):
        measured = [each for each in history if getattr(each, key) is not None]
        axes = figure.add_subplot(1, 2, place, title=title, xlabel="step")
        axes.plot([each.step for each in measured], [getattr(each, key) for each in measured], ".-")
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()
