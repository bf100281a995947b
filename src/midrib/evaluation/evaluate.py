"""Scoring a method on a dataset."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from midrib.base.arrays import Array
from midrib.base.errors import DatasetError, UsageError
from midrib.base.files import PathLike, read_rows
from midrib.base.owned import fingerprint
from midrib.base.parallel import Pool
from midrib.datasets import Dataset, Pair, open_dataset, twins
from midrib.datasets.tolerance import Tolerance
from midrib.evaluation.matching import Matching
from midrib.evaluation.methods import Function, MapFolder, Method, Model, Settings
from midrib.evaluation.scores import ImageScore, Score
from midrib.inference import card as cards
from midrib.inference.detector import Detector


def evaluate(
    dataset: PathLike,
    model: PathLike | Detector | Callable[[Array], Array] | None = None,
    *,
    maps: PathLike | None = None,
    split: str = "test",
    tolerance: str | float | None = None,
    nms: bool = True,
    matching: Matching = "one-to-one",
    thorough: bool = False,
    without_twins: bool = False,
    leave_out: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Score:
    """Score a method against a dataset's labels.

    Args:
        dataset: its folder.
        model: a model's name or folder, a `Detector`, or any function from an RGB array to a soft
            map of its size. By default, `default`.
        maps: in place of a model, a folder with a soft map for each picture.
        split: the part to score on, or `"all"`.
        tolerance: such as `"3px"` or `"1%"`. By default, the dataset's own.
        nms: thin each map to its crest first.
        matching: `"nearest"` lets many pixels match one, which gives incomparable scores.
        thorough: run a model as `detect(thorough=True)` does.
        without_twins: leave out the pictures that show a part of a training picture.
        leave_out: a text file or table with the names of pictures to leave out.
        workers: processes to run. By default one for a function, and else up to one for each core.
        scheduler: the address of a Dask scheduler, to run on its workers.
    """
    method: Method | Function
    if model is not None and maps is not None:
        raise UsageError("give a model or a folder of maps, not both")
    if isinstance(model, Detector):
        method = Model(model.folder, thorough)
    elif callable(model):
        method, workers = Function(model), workers or 1
    else:
        method = Model(model or "default", thorough) if maps is None else MapFolder(Path(maps))
    pool = Pool(workers, scheduler)
    opened = narrowed(open_dataset(dataset), split, without_twins, leave_out, pool)
    return score_method(method, opened, split, settings_for(opened, tolerance, nms, matching), pool)


def narrowed(
    dataset: Dataset, split: str, without_twins: bool, leave_out: PathLike | None, pool: Pool
) -> Dataset:
    if leave_out:
        whole, rows = dataset, read_rows(Path(leave_out), DatasetError)
        dataset = whole.without(split, {cell for row in rows for cell in row})
        if len(dataset.split(split)) == len(whole.split(split)):
            raise DatasetError(f"{leave_out}: names no '{split}' picture")
    return twins.without_twins(dataset, split, pool) if without_twins else dataset


def settings_for(
    dataset: Dataset, tolerance: str | float | None, nms: bool, matching: Matching
) -> Settings:
    if matching not in get_args(Matching):
        raise UsageError(f"matching must be one of {', '.join(get_args(Matching))}")
    chosen = dataset.tolerance if tolerance is None else Tolerance.parse(tolerance)
    return Settings(chosen, nms, matching)


def score_method(
    method: Method | Function, dataset: Dataset, split: str, settings: Settings, pool: Pool
) -> Score:
    pairs = dataset.split(split)
    jobs = list(zip(pairs, method.sources(pairs), strict=True))
    if isinstance(method, Model):
        _warn_of_seen(method, pairs)
    work = partial(_score_one, method=method, settings=settings)
    shared = [pairs[0].label_path.parent, jobs[0][1]]
    scores = list(pool.map_or_raise(work, jobs, method.name, shared))
    if np.mean([score.looks_inverted for score in scores]) > 0.5:
        message = f"{method.name}: most maps are mostly bright, so they look inverted"
        warnings.warn(f"{message}; a skeleton should be light on black", stacklevel=3)
    if blank := [score.name for score in scores if score.blank]:
        warnings.warn(
            f"{method.name}: {len(blank)} of {len(scores)} maps are all black "
            f"(the first is that of {blank[0]})",
            stacklevel=3,
        )
    return Score(method.name, scores, str(settings.tolerance), settings.matching)


def _warn_of_seen(method: Model, pairs: list[Pair]) -> None:
    known = cards.read_seen(cards.locate(method.model))
    if seen := [pair for pair in pairs if known and fingerprint(pair.image_path) in known]:
        warnings.warn(
            f"{method.name}: was trained or tuned on {len(seen)} of these {len(pairs)} pictures "
            f"(the first is {seen[0].name}), so its score flatters it",
            stacklevel=4,
        )


def _score_one(job: tuple[Pair, Path], method: Method | Function, settings: Settings) -> ImageScore:
    return method.score(*job, settings)
