"""Score a bundled model on test splits, and write the figures into its card.

python benchmarks/accuracy.py default SK-LARGE SYM-PASCAL duts [--thorough]
"""

import sys
from pathlib import Path

import midrib
from midrib.base import files
from midrib.inference.card import CARD, locate, read_card
from midrib.training.finish import result_of


def main(model, *arguments):
    thorough = "--thorough" in arguments
    split = "test, thorough" if thorough else "test"
    for dataset in (each for each in arguments if each != "--thorough"):
        score = midrib.evaluate(dataset, model, thorough=thorough)
        print(dataset, score.summary(), flush=True)
        new, card = result_of(score, Path(dataset).name, split), read_card(locate(model))
        kept = [each for each in card.scores if (each.dataset, each.split) != (new.dataset, split)]
        card = card.model_copy(update={"scores": [*kept, new]})
        files.write(locate(model) / CARD, card.model_dump_json(indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
