"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from midrib.base.parallel import Pool

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Invert = Annotated[
    bool | None,
    Parameter(
        negative="--no-invert",
        help="Whether objects are dark on light. Unsaid, a mask with a light border is refused.",
    ),
]
Background = Annotated[
    int | None,
    Parameter(help="The value that is no object. Every other value is then a label."),
]
MinSize = Annotated[
    float,
    Parameter(help="Specks, holes and bumps fewer than this many pixels across are ignored."),
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Workers:
    """
    Args:
        workers: Processes to run. By default, up to one for each core.
        scheduler: The address of a Dask scheduler, to run on its workers.
    """

    workers: int | None = None
    scheduler: str | None = None

    def pool(self) -> Pool:
        return Pool(self.workers, self.scheduler, progress=True)
