"""The papers' figures, and the tables that set ours beside them."""

import re
from statistics import fmean

from midrib.base import files
from midrib.recipes import load_recipe

SK, PASCAL, HORSES = "SK-LARGE", "SYM-PASCAL", "horses"
SEEDS = 0, 1, 2
# Xiao's table 4: each recipe's name there, and its F on SK-LARGE.
RECIPES = {
    "fsds": ("FSDS", 0.6330),
    "hifi-1": ("Hi-Fi-1", 0.6565),
    "hifi-2": ("Hi-Fi-2", 0.6878),
    "hifi-1-vc": ("Ours-1", 0.6691),
    "hifi-2-vc": ("Ours-2", 0.6869),
    "hifi-3-vc": ("Ours-3", 0.6861),
    "hifi-4-vc": ("Ours-4", 0.6775),
    "hifi-1-vc-reg": ("Ours-1-Reg", 0.6724),
    "hifi-2-vc-reg": ("Ours-2-Reg", 0.6922),
    "hifi-3-vc-reg": ("Ours-3-Reg", 0.6871),
    "hifi-4-vc-reg": ("Ours-4-Reg", None),
}
# Each change, with the recipes before and after it.
CHANGES = [
    ("One level of integration", "fsds", "hifi-1"),
    *((f"Level {n + 1}", f"hifi-{n}{kind}", f"hifi-{n + 1}{kind}")
      for kind, deepest in (("", 2), ("-vc", 4), ("-vc-reg", 4)) for n in range(1, deepest)),
    *(("The loss", f"hifi-{n}", f"hifi-{n}-vc") for n in (1, 2)),
    *(("Regression", f"hifi-{n}-vc", f"hifi-{n}-vc-reg") for n in (1, 2, 3, 4)),
]  # fmt: skip
# Xiao's tables 4 and 6, where WH-SYMMAX has the place of the horses: recipe, training, test, F.
OTHER_DATA = [
    ("hifi-2", SK, HORSES, 0.7271),
    ("hifi-2-vc-reg", SK, HORSES, 0.7285),
    ("hifi-2", HORSES, SK, 0.4915),
    ("hifi-2-vc-reg", HORSES, SK, 0.4937),
    ("hifi-2", HORSES, HORSES, 0.8023),
    ("hifi-2-vc-reg", HORSES, HORSES, 0.8054),
    ("hifi-2", PASCAL, PASCAL, None),
]


def rewrite(document, results, steps):
    """`results` holds a score's summary for each recipe, training set, seed and test set."""

    def figure(recipe, trained_on=SK, seed=0, tested_on=SK, name="f"):
        return results.get((recipe, trained_on, seed, tested_on), {}).get(name)

    seeds = [figure("hifi-2", seed=seed) for seed in SEEDS]
    spread = None if None in seeds else max(seeds) - min(seeds)
    batch = load_recipe("fsds", "tables").schedule.batch
    parts = {
        "recipes": f"Each run had {steps:,} steps of {batch} pictures.\n\n"
        + table(
            ["Recipe", "In the paper", "The paper's F", "Our F", "Our radius error"],
            [
                [
                    f"`{recipe}`",
                    name,
                    cell(published) or "out of memory",
                    cell(figure(recipe)),
                    cell(figure(recipe, name="radius_error"), ".1%"),
                ]
                for recipe, (name, published) in RECIPES.items()
            ],
        ),
        "seeds": table(
            ["Recipe", *(f"Seed {seed}" for seed in SEEDS), "Mean", "Spread"],
            [["`hifi-2`", *map(cell, [*seeds, None if None in seeds else fmean(seeds), spread])]],
        ),
        "changes": table(
            ["Change", "From", "To", "The paper's gain", "Our gain", "Beyond the spread"],
            [
                [
                    change,
                    f"`{before}`",
                    f"`{after}`",
                    cell(gain(RECIPES[before][1], RECIPES[after][1]), "+.4f"),
                    cell(ours := gain(figure(before), figure(after)), "+.4f"),
                    "" if None in (ours, spread) else "yes" if abs(ours) > spread else "no",
                ]
                for change, before, after in CHANGES
            ],
        ),
        "other data": table(
            ["Recipe", "Trained on", "Tested on", "Our F", "The paper's F, with WH-SYMMAX"],
            [
                [
                    f"`{recipe}`",
                    *(name.replace(HORSES, "Horses (stand-in)") for name in (source, target)),
                    cell(figure(recipe, source, 0, target)),
                    cell(published),
                ]
                for recipe, source, target, published in OTHER_DATA
            ],
        ),
    }
    text = document.read_text(encoding="utf-8")
    for name, part in parts.items():
        between = rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
        text = re.sub(between, f"\n{part}\n\n", text, count=1, flags=re.DOTALL)
    files.write(document, text)


def gain(before, after):
    return None if None in (before, after) else after - before


def cell(value, style=".4f"):
    return "" if value is None else format(value, style)


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
