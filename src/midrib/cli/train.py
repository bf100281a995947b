"""`midrib train`."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import midrib
from midrib.cli.options import Output


def train(
    datasets: list[Path],
    /,
    *,
    output: Output,
    recipe: str | None = None,
    schedule: str | None = None,
    base: Annotated[str | None, Parameter(name="--from")] = None,
    teacher: str | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    resume: bool = False,
) -> None:
    """Fine-tune a model on your datasets, or train one by a recipe.

    Args:
        datasets: Their folders.
        output: A new folder for the run, which then serves as `--model`.
        recipe: A bundled recipe (see `midrib models`) or a TOML file. Without it, fine-tune.
        schedule: Train the recipe as a paper did, `xiao-2019` or `hi-fi`, or briefly: `tables`.
        base: The model to start from. For fine-tuning, `default` or `lines`, by the labels.
        teacher: A model to imitate, besides learning from the labels.
        steps: Fit the schedule to this many steps.
        minutes: Fit the schedule to this much time.
        seed: Of the new weights, the order of pictures and their changes. 0 unless given.
        resume: Go on from the run's last checkpoint.
    """
    outcome = midrib.train(
        datasets,
        output,
        recipe=recipe,
        schedule=schedule,
        base=base,
        teacher=teacher,
        steps=steps,
        minutes=minutes,
        seed=seed,
        resume=resume,
    )
    if outcome:
        before = "" if outcome.f_before is None else f"{outcome.f_before:.3f} before, "
        print(f"validation F: {before}{outcome.f_after:.3f} after")
        # A bare name could be taken for a bundled model's.
        folder = str(output) if output.is_absolute() else f"./{output}"
        print(f"use it with: midrib detect PHOTOS -o OUT --model {shlex.quote(folder)}")
