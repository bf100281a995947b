"""`midrib models`."""

from itertools import zip_longest

from midrib.base.console import table


def models() -> None:
    """List the bundled models and recipes."""
    from midrib import recipes
    from midrib.inference.card import bundled_names, locate, read_card

    rows = [["model", "size", "test F", "trained on"]]
    for name in bundled_names():
        folder = locate(name)
        card = read_card(folder)
        megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        scores = [
            f"{each.f:.3f} {each.dataset}{each.split.removeprefix('test')}"
            for each in card.scores
            if each.split.startswith("test") and "thorough" not in each.split
        ]
        data = [f"{each.name} ({each.images})" for each in card.training_data]
        rows += map(list, zip_longest([name], [f"{megabytes:.1f} MB"], scores, data, fillvalue=""))
    described = [[name, recipes.load_recipe(name).description] for name in recipes.names()]
    print(table(rows), table([["recipe", "network"], *described]), sep="\n\n")
