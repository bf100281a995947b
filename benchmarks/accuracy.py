"""Score a model on test splits, and write the figures into its card.

    python benchmarks/accuracy.py default SK-LARGE SYM-PASCAL duts [--thorough]

A dataset whose folder has a twins.csv is also scored without the pictures that it lists.
"""

import sys
from dataclasses import replace
from pathlib import Path

import midrib
from midrib.base.files import read_rows
from midrib.inference.card import locate, read_card, write_card
from midrib.training.finish import result_of


def main(model, *arguments):
    thorough = "--thorough" in arguments
    split = "test, thorough" if thorough else "test"
    for dataset in (Path(each) for each in arguments if each != "--thorough"):
        scores = {split: (whole := midrib.evaluate(dataset, model, thorough=thorough))}
        if (dataset / "twins.csv").exists():
            twins = {row[0] for row in read_rows(dataset / "twins.csv", midrib.MidribError)}
            others = [each for each in whole.per_image if each.name not in twins]
            scores[f"{split}, without twins"] = replace(whole, per_image=others)
        card = read_card(locate(model))
        results = {(each.dataset, each.split): each for each in card.scores}
        for name, score in scores.items():
            print(dataset.name, name, score.summary(), flush=True)
            results[dataset.name, name] = result_of(score, dataset.name, name)
        write_card(locate(model), card.model_copy(update={"scores": list(results.values())}))


if __name__ == "__main__":
    main(*sys.argv[1:])
