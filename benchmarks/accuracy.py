"""Score a bundled model on test splits, and write the figures into its card.

python benchmarks/accuracy.py default SK-LARGE SYM-PASCAL
"""

import sys
from pathlib import Path

import midrib
from midrib import files
from midrib.inference.card import CARD, locate, read_card
from midrib.training.finish import result_of


def main(model, *datasets):
    card = read_card(locate(model))
    results = [each for each in card.scores if each.split != "test"]
    for dataset in datasets:
        score = midrib.evaluate(dataset, model)
        print(dataset, score.summary(), flush=True)
        results.append(result_of(score, Path(dataset).name, "test"))
    card = card.model_copy(update={"scores": results})
    files.write(locate(model) / CARD, card.model_dump_json(indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
