"""Brings each step's batches to the device. Other processes prepare them while a GPU trains."""

import sys
from collections.abc import Generator, Iterable, Sequence

import cv2
import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader, Dataset

from midrib.base.errors import MidribError
from midrib.base.parallel import cores, thread_limit
from midrib.nn.network import Network
from midrib.training.data import Part
from midrib.training.examples import Arrays, Examples
from midrib.training.lines.examples import LineExamples
from midrib.training.run import Plan

Batch = dict[str, torch.Tensor]
_MOST_WORKERS = 12


def feed(
    parts: Sequence[Part],
    plan: Plan,
    network: Network,
    accelerator: Accelerator,
    steps: Iterable[tuple[int, float]],
) -> Generator[list[Batch], None, None]:
    """The batches for each of `steps`, which are numbers with the run's progress at each."""
    workers, device = _workers(accelerator), accelerator.device
    place = accelerator.process_index, accelerator.num_processes
    kind = LineExamples if plan.recipe.sizing.mode == "lines" else Examples
    examples = kind(parts, plan.recipe, network.targets, plan.seed, *place)
    if workers:
        examples.fill_cache()
    loader = DataLoader(
        _Steps(examples),
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        worker_init_fn=lambda _: cv2.setNumThreads(0),
        pin_memory=device.type == "cuda",
    )
    for batches in loader:
        if isinstance(batches, MidribError):
            raise batches
        moved = [{k: v.to(device, non_blocking=True) for k, v in each.items()} for each in batches]
        yield [{k: v if k == "picture" else v.float() for k, v in each.items()} for each in moved]


def _workers(accelerator: Accelerator) -> int:
    # A CPU needs its cores for the network. Without fork, a worker would rerun the caller's script.
    if accelerator.device.type == "cpu" or sys.platform != "linux":
        return 0
    return min(thread_limit() or cores() // accelerator.num_processes, _MOST_WORKERS)


class _Steps(Dataset[list[Arrays] | MidribError]):
    """Hands an error over as a value: the loader would put a traceback into its message."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples

    def __getitem__(self, when: tuple[int, float]) -> list[Arrays] | MidribError:
        try:
            return self.examples[when]
        except MidribError as error:
            return error
