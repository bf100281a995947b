"""`train`: from datasets and a recipe to a model folder."""

import math
import os
import signal
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from pydantic import ValidationError

from midrib.base import files
from midrib.base.console import say
from midrib.base.errors import TrainingError, UsageError
from midrib.base.files import PathLike, explain, is_vacant
from midrib.datasets import Dataset, open_dataset
from midrib.inference import card as cards
from midrib.inference import weights
from midrib.inference.card import Card
from midrib.nn import export
from midrib.nn.build import admit, build_network, run_network
from midrib.nn.network import Network
from midrib.nn.ridge import RidgeNetwork
from midrib.recipes import Recipe, RidgeSpec, ScaleSpec, load_recipe
from midrib.training.data import hold_out, survey
from midrib.training.device import make_accelerator
from midrib.training.finetune import fine_tuning_recipe, is_thin
from midrib.training.finish import finish
from midrib.training.loop import Trainer
from midrib.training.model import list_seen, recipe_of
from midrib.training.run import Measure, Plan, Run
from midrib.training.stopping import handling
from midrib.training.validation import validation_f, weighted

_LOADING_SECONDS = 4  # of --minutes, which go on importing torch before `train` is called


class Outcome(NamedTuple):
    card: Card
    f_before: float | None  # on the validation pictures, of the model that it started from
    f_after: float


@handling(signal.default_int_handler)
def train(
    datasets: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    recipe: PathLike | None = None,
    schedule: str | None = None,
    base: PathLike | None = None,
    teacher: PathLike | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    resume: bool = False,
) -> Outcome | None:
    """Train a model into the folder `output`. It needs the `train` extra.

    Returns the model's `card`, and the validation F as `f_before` and `f_after`; None in all but
    the first of several processes.

    Args:
        datasets: the folder of each.
        output: a new folder for the run, which then serves as a model.
        recipe: a bundled recipe or a TOML file. Without it, fine-tune.
        schedule: train the recipe as a paper did: `"xiao-2019"` or `"hi-fi"`.
        base: the model to start from.
        teacher: a model to imitate.
        steps: fit the schedule to this many steps.
        minutes: fit all of the run into this much time.
        seed: of the new weights, the order of pictures and their changes.
        resume: go on from the run's last checkpoint.
    """
    began = time.monotonic()
    paths = [datasets] if isinstance(datasets, str | os.PathLike) else datasets
    opened = [open_dataset(path) for path in paths]
    run = Run(Path(output))
    if steps is not None and minutes is not None:
        raise UsageError("give --steps or --minutes, not both")
    if recipe and (code := load_recipe(recipe).network.code):
        admit(code)
    if resume:
        plan = run.read_plan()
        _require_same(plan, opened, recipe, schedule, base, teacher, seed)
    elif not is_vacant(run.folder):
        raise TrainingError(f"{output}: exists already; name a new folder, or go on with --resume")
    else:
        plan = _new_plan(opened, recipe, schedule, base, teacher, seed)
    plan = _budgeted(plan, steps, minutes)
    trainer = fit(plan, opened, run, began)
    if not trainer.accelerator.is_main_process:
        return None
    deadline = trainer.started + 60 * plan.minutes - _LOADING_SECONDS if plan.minutes else math.inf
    card = finish(run, trainer.write_model, trainer.parts, trainer.state.step, deadline)
    shares = [share for _, share in weighted(trainer.parts)]
    after = sum(share * score.f for share, score in zip(shares, card.scores, strict=True))
    first = trainer.state.history[0]
    return Outcome(card, None if first.step else first.validation_f, after)


def fit(plan: Plan, datasets: list[Dataset], run: Run, began: float) -> Trainer:
    """Carry out a plan, from the run's checkpoint if it has one. Nothing is exported."""
    accelerator = make_accelerator()
    per_step = plan.recipe.schedule.batch * plan.recipe.schedule.accumulate
    if accelerator.num_processes > per_step:
        raise UsageError(f"a step has {per_step} pictures, too few for each process to get one")
    parts = [hold_out(dataset, plan.recipe.schedule) for dataset in datasets]
    restoring = run.checkpoint_file.exists()
    torch.manual_seed(plan.seed)
    network = build_network(plan.recipe.network)
    if not restoring:
        _load_weights(network, plan.base) if plan.base else network.load_pretrained()
    trainer = Trainer(network, plan, parts, run, accelerator, _teacher(plan))
    if restoring:
        trainer.restore()
    trainer.fit_budget()
    accelerator.wait_for_everyone()  # so that no process mistakes this run's folder for another's
    if accelerator.is_main_process:
        if run.plan_file.exists():
            say(f"resumed at step {trainer.state.step}")
        run.write_plan(plan)
        if not (run.folder / cards.SEEN).exists():
            files.write(run.folder / cards.SEEN, list_seen(plan, parts))
        if plan.base and not restoring:
            sizing = cards.read_card(cards.locate(plan.base)).sizing
            f = validation_f(partial(run_network, network), sizing, trainer.parts)
            trainer.state.history.append(Measure(step=0, seconds=0, validation_f=f))
    trainer.train(began)
    accelerator.end_training()
    return trainer


def _new_plan(
    datasets: list[Dataset],
    recipe: PathLike | None,
    schedule: str | None,
    base: PathLike | None,
    teacher: PathLike | None,
    seed: int | None,
) -> Plan:
    if recipe is None and schedule:
        raise UsageError("--schedule changes a recipe, so it needs --recipe")
    chosen = _for_this_device(recipe, schedule) if recipe else None
    labels = [label for dataset in datasets for label in survey(dataset)]
    if recipe is None and base is None:
        thin = is_thin(labels, all(dataset.tolerance.in_pixels for dataset in datasets))
        base, kind = ("lines", "thin structures") if thin else ("default", "objects")
        say(f"the labels show {kind}, so training starts from `{base}`; --from names another model")
    if chosen is None:
        assert base
        chosen = fine_tuning_recipe(recipe_of(base), labels)
    if isinstance(chosen.network, ScaleSpec) and all(label.radii is None for label in labels):
        raise TrainingError("this network sorts pixels by scale, and these labels have no radii")
    return Plan.model_construct(
        recipe=chosen,
        datasets=_places(datasets),
        base=base and _place_of(base),
        teacher=teacher and _place_of(teacher),
        seed=seed or 0,
    )


def _for_this_device(recipe: PathLike, schedule: str | None) -> Recipe:
    chosen = load_recipe(recipe, schedule, on_cpu=not torch.accelerator.is_available())
    if chosen != load_recipe(recipe, schedule):
        say(f"with no GPU, the recipe takes {chosen.schedule.batch} pictures at a time")
    return chosen


def _require_same(
    plan: Plan,
    datasets: list[Dataset],
    recipe: PathLike | None,
    schedule: str | None,
    base: PathLike | None,
    teacher: PathLike | None,
    seed: int | None,
) -> None:
    """A run may be resumed with the command that began it, or with less of it."""
    given: dict[str, tuple[Any, Any]] = {
        # By name, so that a run can move to another machine.
        "datasets": ([each.name for each in datasets], [Path(each).name for each in plan.datasets]),
        "network": (recipe and load_recipe(recipe).network.kind, plan.recipe.network.kind),
        "base model": (base and _place_of(base), plan.base),
        "teacher": (teacher and _place_of(teacher), plan.teacher),
        "seed": (seed, plan.seed),
    }
    for name, (now, before) in given.items():
        if now is not None and now != before:
            raise UsageError(f"this run began with another choice of {name}; see its run.json")
    steps = plan.recipe.schedule.steps
    if recipe and all(
        load_recipe(recipe, schedule, on_cpu=each).with_steps(steps) != plan.recipe
        for each in (False, True)
    ):
        say(f"warning: {recipe} has changed; the run goes on as its run.json says")


def _budgeted(plan: Plan, steps: int | None, minutes: float | None) -> Plan:
    settings = plan.model_dump()
    if steps is not None:
        settings["recipe"]["schedule"]["steps"] = steps
    if steps is not None or minutes is not None:
        settings["minutes"] = minutes
    try:
        return Plan.model_validate(settings)
    except ValidationError as error:
        raise UsageError(explain(error)) from error


def _teacher(plan: Plan) -> RidgeNetwork | None:
    if plan.teacher is None:
        return None
    spec = recipe_of(plan.teacher).network
    if not isinstance(spec, RidgeSpec) or not isinstance(plan.recipe.network, RidgeSpec):
        raise UsageError("a teacher and its pupil must both be ridge networks, as `default` is")
    teacher = RidgeNetwork(spec)
    _load_weights(teacher, plan.teacher)
    return teacher


def _load_weights(network: Network, model: str) -> None:
    stored = weights.read(cards.locate(model) / cards.WEIGHTS)
    try:
        export.set_weights(network, weights.unpack(stored))
    except RuntimeError as error:
        raise TrainingError(f"{model}: is not the network that the recipe names") from error


def _places(datasets: list[Dataset]) -> list[str]:
    return [str(dataset.folder.resolve()) for dataset in datasets]


def _place_of(model: PathLike) -> str:
    return str(model) if model in cards.bundled_names() else str(Path(model).resolve())
