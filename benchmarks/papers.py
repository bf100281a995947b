"""Rerun the papers' tables, and rewrite them in docs/papers.md as each run ends.

python benchmarks/papers.py DATA WORK [--jobs N] [--steps N] [--only RECIPE...]

DATA holds SK-LARGE, SYM-PASCAL, and horses with images/ and masks/. Runs and their scores are kept
in WORK, so the same command goes on from where it was stopped. `--only` runs some recipes on
SK-LARGE, and prints their scores in place of rewriting the tables.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from paper_tables import HORSES, PASCAL, RECIPES, SEEDS, SK, rewrite

from midrib import MidribError
from midrib.base import files
from midrib.base.parallel import Pool
from midrib.datasets import open_dataset
from midrib.datasets.build import Options, build_dataset
from midrib.evaluation.matching import Protocol
from midrib.evaluation.scores import Score, score_answer
from midrib.inference.decoding import decode
from midrib.inference.maps import predict
from midrib.nn.build import run_network
from midrib.reading.folders import is_picture
from midrib.recipes import load_recipe
from midrib.training.run import Plan, Run
from midrib.training.trainer import fit

DOCUMENT = Path(__file__).parent.parent / "docs/papers.md"
CROSSED = "hifi-2", "hifi-2-vc-reg"
TRAINING_HORSES = 228


class Experiment(NamedTuple):
    recipe: str
    trained_on: str = SK
    seed: int = 0

    @property
    def tested_on(self):
        crossed = self.recipe in CROSSED and self.trained_on != PASCAL and not self.seed
        return [SK, HORSES] if crossed else [self.trained_on]


EXPERIMENTS = [
    *map(Experiment, RECIPES),
    *(Experiment("hifi-2", seed=seed) for seed in SEEDS[1:]),
    *(Experiment(recipe, HORSES) for recipe in CROSSED),
    Experiment("hifi-2", PASCAL),
]


def build_horses(source, folder):
    photographs = sorted(filter(is_picture, (source / "images").iterdir()))
    listing = folder.with_suffix(".csv")
    rows = [
        f"{path.name},{'train' if place < TRAINING_HORSES else 'test'}\n"
        for place, path in enumerate(photographs)
    ]
    files.write(listing, "".join(rows))
    options = Options(split=listing, invert=False)
    build_dataset(source / "images", source / "masks", folder, options, Pool())


def score(network, recipe, dataset):
    """The last weights as they are, so that no choice of checkpoint adds to the spread."""
    scores = []
    for pair in dataset.split("test"):
        image, label = pair.read()
        maps = predict(partial(run_network, network), image, recipe.sizing)
        protocol = Protocol(dataset.tolerance.pixels(label.shape))
        scores.append(
            score_answer(pair.name, maps, *decode(maps, recipe.decoding).discs, label, protocol)
        )
    return Score(dataset.name, scores).summary()


def conduct(experiment, folders, work, steps):
    run = Run(work / "-".join(map(str, (*experiment, steps))))
    result = run.folder / "scores.json"
    if not result.exists():
        recipe = load_recipe(experiment.recipe, "tables").with_steps(steps)
        source = folders[experiment.trained_on]
        schedule = recipe.schedule.model_copy(update={"keep": "last"})
        recipe = recipe.model_copy(update={"schedule": schedule})
        plan = Plan(recipe=recipe, datasets=[str(source)], seed=experiment.seed)
        network = fit(plan, [open_dataset(source)], run, time.monotonic()).network
        tests = {
            name: open_dataset(folders[name])
            for name in experiment.tested_on
            if folders[name].exists()
        }
        scores = {name: score(network, recipe, dataset) for name, dataset in tests.items()}
        files.write(result, json.dumps(scores, indent=1))
    return {(*experiment, name): each for name, each in json.loads(result.read_text()).items()}


def main(data, work, jobs, steps, document, only):
    folders = {SK: data / SK, PASCAL: data / PASCAL, HORSES: work / HORSES}
    if not only and not folders[HORSES].exists():
        build_horses(data / HORSES, folders[HORSES])
    results = {}
    each = partial(conduct, folders=folders, work=work, steps=steps)
    experiments = list(map(Experiment, only)) or EXPERIMENTS
    for result in Pool(jobs).map_or_raise(each, experiments, "runs"):
        results |= result
        print(result, flush=True) if only else rewrite(document, results, steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--jobs", type=int, default=1, help="runs at a time; a GPU can take several"
    )
    parser.add_argument("--steps", type=int, default=load_recipe("fsds", "tables").schedule.steps)
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--document", type=Path, default=DOCUMENT)
    try:
        main(**vars(parser.parse_args()))
    except (MidribError, OSError) as error:
        parser.exit(1, f"error: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "stopped; run the same command to go on\n")
