"""One HTML page that compares methods, with its figures and tables as files beside it."""

import base64
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np

from midrib.base import files
from midrib.base.arrays import Array
from midrib.base.console import cell
from midrib.base.owned import OwnFiles, locked
from midrib.datasets import Dataset, Pair
from midrib.evaluation import figures
from midrib.evaluation.methods import Method, Settings
from midrib.evaluation.scores import Score
from midrib.formats.tables import Row, encode_table

_OWN_NAME = re.compile(r"index.html|(summary|confusion|curves|images).csv|(curves|\d+-\w+).png")
_WRITING_SECONDS = 600
_SHOWN = 10
_BY_SCALE = 4  # of the best pictures, split by scale class
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1120px; margin: 2em auto; padding: 0 1em }
img { max-width: 100% }  table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { padding: .2em .7em; border-bottom: 1px solid #ccc; text-align: left }
"""


class _Page:
    def __init__(self, title: str) -> None:
        self.files: dict[str, bytes] = {}
        self.parts = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        ]
        self.text("h1", title)

    def text(self, tag: str, text: str) -> None:
        self.parts.append(f"<{tag}>{escape(text)}</{tag}>")

    def figure(self, name: str, png: bytes) -> None:
        self.files[f"{name}.png"] = png
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        self.parts.append(f'<p><img alt="{name}" src="{source}"></p>')

    def csv(self, name: str, rows: list[Row]) -> None:
        self.files[f"{name}.csv"] = encode_table(rows, list(rows[0]))

    def table(self, rows: list[Row]) -> None:
        head = "".join(f"<th>{escape(key.replace('_', ' '))}" for key in rows[0])
        body = ("<tr>" + "".join(f"<td>{escape(cell(v))}" for v in row.values()) for row in rows)
        self.parts.append(f"<table><tr>{head}{''.join(body)}</table>")


def write_report(
    folder: Path,
    dataset: Dataset,
    split: str,
    settings: Settings,
    results: Sequence[tuple[Method, Score]],
    published: dict[str, Array],
    overwrite: bool,
) -> Path:
    page = _Page(f"{files.printable(dataset.name)}, {split} split")
    scores = [score for _, score in results]
    page.text(
        "p", f"Pixels are matched within {settings.tolerance}, {_MATCHINGS[settings.matching]}"
    )
    for name, rows in (
        ("summary", [score.summary() for score in scores]),
        ("confusion", [{"name": score.name} | score.confusion() for score in scores]),
    ):
        page.text("h2", _TITLES[name])
        page.table(rows)
        page.csv(name, rows)
    page.text("p", _CONFUSION_NOTE)
    page.text("h2", "Precision and recall")
    page.figure("curves", figures.curves(scores, published))
    keys = "name", "threshold", "precision", "recall", "f"
    curves = [(score.name, *point) for score in scores for point in score.curve.tolist()]
    page.csv("curves", [dict(zip(keys, row, strict=True)) for row in curves])
    page.csv("images", [{"name": score.name} | row for score in scores for row in score.rows()])
    for number, (method, score) in enumerate(results, 1):
        _show_method(page, number, method, score, dataset.split(split), settings)
    page.files["index.html"] = "\n".join(page.parts).encode()
    with locked(folder):
        own = own_report(folder, overwrite, page.files)
        for name, content in page.files.items():
            own.write(name, [content])
        for name in own.known.keys() - page.files.keys():  # they show methods that are gone
            (folder / name).unlink(missing_ok=True)
    return folder / "index.html"


def own_report(folder: Path, overwrite: bool, names: Iterable[str] = ("index.html",)) -> OwnFiles:
    """The files of an earlier report. Refuses to go over any that a person made or changed."""
    own, index = OwnFiles(folder, "report"), folder / "index.html"
    if not own.known and index.is_file() and _STYLE.encode() in index.read_bytes():
        # Release 0.2 kept no notes. It wrote the page last, so a later file has been changed.
        for path in (each for each in folder.iterdir() if _OWN_NAME.fullmatch(each.name)):
            if (
                path.stat().st_mtime
                <= index.stat().st_mtime
                <= path.stat().st_mtime + _WRITING_SECONDS
            ):
                own.adopt(path.name)
    if not overwrite:
        own.require({*names, *own.known})
    return own


def _show_method(
    page: _Page, number: int, method: Method, score: Score, pairs: list[Pair], settings: Settings
) -> None:
    rows, sources = score.rows(), method.sources(pairs)
    ranked = sorted(range(len(rows)), key=lambda index: -rows[index]["f"])
    page.text("h2", score.name)
    page.text("p", _SCALE_NOTE)
    by_scale = []
    for title, chosen in ("best", ranked[:_SHOWN]), ("worst", ranked[::-1][:_SHOWN]):
        columns = []
        for place, index in enumerate(chosen, 1):
            image, label = pairs[index].read()
            points, radii = method.skeleton(pairs[index], sources[index], settings, score.threshold)
            found = figures.cell(image, points, radii, f"{place}. F {rows[index]['f']:.2f}")
            columns.append(
                [figures.cell(image, label.points, label.radii, f"{place}. label"), found]
            )
            if radii is not None and title == "best" and place <= _BY_SCALE:
                classes = np.digitize(2 * radii, figures.SCALE_BINS)
                by_scale += [
                    [
                        figures.cell(
                            image, points[classes == k], radii[classes == k], f"class {k + 1}"
                        )
                    ]
                    for k in range(len(figures.SCALE_COLOURS))
                ] + [[found]]
        page.text("h3", f"The {len(chosen)} {title} pictures")
        page.figure(f"{number}-{title}", figures.sheet(columns))
        page.table([{"place": place} | rows[index] for place, index in enumerate(chosen, 1)])
    if by_scale:
        page.text("h3", "The skeleton by scale class")
        page.figure(f"{number}-scales", figures.sheet(by_scale))


_MATCHINGS = {
    "one-to-one": "one to one.",
    "nearest": "many to one. These scores are higher than the standard ones, and not comparable.",
}
_TITLES = {"summary": "Scores", "confusion": "Pixel confusion matrix"}
_CONFUSION_NOTE = (
    "Counted at the best threshold. Nearly every pixel is a true negative, "
    "so accuracy is close to 1 for any method."
)
_SCALE_NOTE = (
    "Each label stands above the method's skeleton. Colours are the scale classes, by diameter: "
    "green below 10 pixels, blue below 26, yellow below 60, red beyond, and white where unknown."
)
