"""The page's widgets, and what each does."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from midrib import drawing
from midrib.base import files
from midrib.base.errors import MidribError
from midrib.batch.samples import sample_pictures
from midrib.drawing import encode_png
from midrib.formats import FORMATS, export, tables
from midrib.inference.card import bundled_names, locate, read_card
from midrib.web.pictures import MASKS, Analysed, analyse

_PREVIEW = 1200  # pixels
_MOST_ROWS = 1000
_COLUMNS = (
    "label",
    "branch",
    "length",
    "mean_width",
    "min_width",
    "max_width",
    "tortuosity",
    "units",
)
_KEPT_SECONDS = 3600


def build_page(own_models: Sequence[str], results: Path) -> gr.Blocks:
    """Downloads are written under `results`."""
    models = [*own_models, *bundled_names()]
    thresholds = {name: read_card(locate(name)).decoding.threshold for name in models}
    with gr.Blocks(
        title="midrib", analytics_enabled=False, delete_cache=(_KEPT_SECONDS, _KEPT_SECONDS)
    ) as page:
        paths, analysed = gr.State([]), gr.State([], time_to_live=_KEPT_SECONDS)
        gr.Markdown(
            "# midrib\nThe skeleton of each object, coloured from thin (blue) to thick (red)."
        )
        with gr.Row():
            with gr.Column(scale=1, min_width=280):
                upload = gr.File(label="Photographs or masks", file_count="multiple", height=150)
                with gr.Row():
                    samples = {
                        path: gr.Button(path.stem.split("_")[0], size="sm", min_width=60)
                        for own in sample_pictures().values()
                        for path in own
                    }
                model = gr.Dropdown([*models, *MASKS], label="Model", filterable=False)
                threshold = gr.Slider(
                    0.05, 0.99, thresholds[models[0]], step=0.01, label="Threshold"
                )
                prune = gr.Slider(0, 200, 0, step=1, label="Prune branches shorter than (pixels)")
                pixel_size = gr.Textbox(
                    label="Pixel size", placeholder="such as 0.2mm", max_lines=1
                )
                format_name = gr.Dropdown(
                    list(FORMATS), value="csv", label="Format", filterable=False
                )
                download = gr.DownloadButton("Download", interactive=False, variant="primary")
            with gr.Column(scale=3):
                # Text boxes, since Gradio's own notices would render a file's name as HTML.
                problems = gr.Textbox(label="Left out", visible=False, interactive=False)
                notice = gr.Textbox(label="Note", visible=False, interactive=False)
                chosen = gr.Dropdown(
                    [], label="Picture", visible=False, filterable=False, interactive=True
                )
                with gr.Row():
                    overlay, mask = (
                        gr.Image(
                            label=label,
                            interactive=False,
                            format="png",
                            buttons=["fullscreen"],
                            height=400,
                            min_width=280,
                        )
                        for label in ("Skeleton", "Rebuilt mask")
                    )
                table = gr.Dataframe(headers=list(_COLUMNS), label="Branches", interactive=False)

        def run(given: list[Path], name: str) -> dict[Any, Any]:
            done, messages = analyse(given, name)
            choices = [(each.name, str(place)) for place, each in enumerate(done)]
            return {
                analysed: done,
                problems: _message("\n".join(messages)),
                chosen: gr.update(
                    choices=choices, value="0" if done else None, visible=len(done) > 1
                ),
            }

        def show(
            done: list[Analysed], place: str | None, format_name: str, *settings: Any
        ) -> list[Any]:
            nothing: list[Any] = [None, None, [], gr.update(value=None, interactive=False)]
            if not done:
                return [*nothing, _message("")]
            try:
                return _views(done[int(place or 0)], results, format_name, *settings)
            except MidribError as error:
                return [*nothing, _message(str(error))]

        controls: list[Any] = [chosen, format_name, threshold, prune, pixel_size]
        showing: dict[str, Any] = {
            "fn": show,
            "inputs": [analysed, *controls],
            "outputs": [overlay, mask, table, download, notice],
            "show_progress": "hidden",
        }
        beginnings = [
            upload.change(lambda given: [Path(path) for path in given or []], upload, paths),
            *(button.click(partial(list, [path]), None, paths) for path, button in samples.items()),
            model.change(
                lambda name: gr.update(
                    value=thresholds.get(name, 0.5), interactive=name not in MASKS
                ),
                model,
                threshold,
            ),
        ]
        for event in beginnings:
            running = event.then(
                run, [paths, model], [analysed, problems, chosen], show_progress_on=overlay
            )
            running.then(**showing)
        gr.on([control.change for control in controls], **showing, trigger_mode="always_last")
    return page  # type: ignore[no-any-return]


def _views(picture: Analysed, results: Path, format_name: str, *settings: Any) -> list[Any]:
    skeleton = picture.skeleton(*settings)
    rows = tables.rows_of(skeleton.table("branches"))
    name = files.printable(picture.path.stem) + FORMATS[format_name].suffix
    file = Path(tempfile.mkdtemp(dir=results), name)
    overlay = skeleton.overlay(picture.frame)
    if format_name == "overlay":
        files.write(file, encode_png(overlay))
    else:
        export(skeleton, file, picture.frame)
    note = f"The table shows {_MOST_ROWS} of {len(rows)} branches; the csv format has all."
    return [
        drawing.shrunk(overlay, _PREVIEW),
        drawing.shrunk(skeleton.to_mask() * np.uint8(255), _PREVIEW),
        [[_brief(row[column]) for column in _COLUMNS] for row in rows[:_MOST_ROWS]],
        gr.update(value=str(file), interactive=True),
        _message(
            note * (len(rows) > _MOST_ROWS)
            if skeleton.objects
            else f"Here {picture.method.if_empty.replace('--model', 'the model')}."
        ),
    ]


def _brief(value: object) -> object:
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _message(text: str) -> Any:
    return gr.update(value=text, visible=bool(text))
