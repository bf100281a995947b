"""Finding the pictures to work on, and where the results of each go."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from midrib import files, images
from midrib.batch.ledger import Outputs, is_output


@dataclass(frozen=True, slots=True)
class Job:
    path: Path
    name: str  # its place in the input tree
    outputs: Outputs


def find_jobs(inputs: Sequence[Path], output: Path) -> tuple[list[Job], list[str]]:
    """The jobs, and a message for each input that gives none."""
    found: dict[Path, None] = {}
    roots, problems = [], []
    for given in inputs:
        path = Path(os.path.abspath(given))  # noqa: PTH100, since resolve() would rename a link
        if path.is_dir():
            pictures = [each for each in images.pictures_under(path) if not is_output(each)]
            if not pictures:
                problems.append(f"{given}: holds no pictures, other than midrib's own results")
            found |= dict.fromkeys(pictures)
            roots.append(path)
        elif path.exists():
            found[path] = None
            roots.append(path.parent)
        else:
            problems.append(f"{given}: no such file or folder")
    if not found:
        return [], problems
    root = os.path.commonpath(roots)
    relative = [path.relative_to(root) for path in found]
    jobs = []
    for path, name, stem in zip(found, relative, files.distinct_stems(relative), strict=True):
        outputs = Outputs(output.absolute() / stem)
        # An earlier run may have given this stem to a.png, where this is a.jpg.
        if outputs.read_record().source not in ("", files.printable(path.name)):
            outputs = Outputs(output.absolute() / name)
        jobs.append(Job(path, files.printable(name.as_posix()), outputs))
    return jobs, problems
