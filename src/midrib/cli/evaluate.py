"""`midrib evaluate`."""

from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from midrib.base.console import cell, say, table
from midrib.base.errors import UsageError, needs_extra
from midrib.cli.options import Workers

_WORKERS = Workers()


def evaluate(
    dataset: Path,
    /,
    *,
    split: str = "test",
    model: list[str] | None = None,
    maps: list[Path] | None = None,
    tolerance: str | None = None,
    nms: Annotated[bool, Parameter(negative="--no-nms")] = True,
    matching: Literal["one-to-one", "nearest"] = "one-to-one",
    thorough: bool = False,
    without_twins: bool = False,
    leave_out: Path | None = None,
    json: bool = False,
    report: Path | None = None,
    published: list[Path] | None = None,
    overwrite: bool = False,
    workers: Workers = _WORKERS,
) -> None:
    """Score models, or any method's soft maps, against a dataset's labels.

    Args:
        dataset: Its folder.
        split: The part to score on, or `all`.
        model: A bundled model or a model folder; repeat for several. With no maps, `default`.
        maps: A folder with a soft map for each picture, of the same name; repeat for several.
        tolerance: Such as 3px or 1%. By default the dataset's own, or 1% of the diagonal.
        nms: Thin the maps to their crests first. Turn it off for maps that are thin already.
        matching: `nearest` lets many pixels match one, which gives higher, incomparable scores.
        thorough: Run the models as `detect --thorough` does.
        without_twins: Leave out the pictures that show a part of one of the training split.
        leave_out: A text file or table with the names of pictures to leave out.
        json: Print JSON in place of a table.
        report: A folder for an HTML report, with its figures and tables.
        published: Curves to lay over the report's: files, or folders of them.
        overwrite: Let the report replace files that midrib did not write, or that were changed.
    """
    from midrib.datasets import open_dataset
    from midrib.evaluation.evaluate import narrowed, score_method, settings_for
    from midrib.evaluation.methods import MapFolder, Method, Model

    if published and not report:
        raise UsageError("--published needs --report")
    opened = narrowed(open_dataset(dataset), split, without_twins, leave_out, workers.pool())
    settings = settings_for(opened, tolerance, nms, matching)
    methods: list[Method] = [
        Model(name, thorough) for name in model or ([] if maps else ["default"])
    ]
    methods += map(MapFolder, maps or [])
    for method in methods:  # fail before the first long wait
        method.sources(opened.split(split))
    if report:
        from midrib.evaluation.published import read_curves

        with needs_extra("report"):
            from midrib.evaluation.report import own_report, write_report

        own_report(report, overwrite)
        curves = read_curves(published or [])
    scores = [score_method(method, opened, split, settings, workers.pool()) for method in methods]
    summaries = [score.summary() for score in scores]
    if json:
        print(dumps(summaries, indent=1))
    else:
        keys = [key for key in summaries[0] if any(each[key] is not None for each in summaries)]
        print(table([keys, *([cell(each[key]) for key in keys] for each in summaries)]))
    if report:
        page = write_report(
            report,
            opened,
            split,
            settings,
            list(zip(methods, scores, strict=True)),
            curves,
            overwrite,
        )
        say(f"report: {page}")
