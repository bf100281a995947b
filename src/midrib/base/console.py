"""Progress and messages, on standard error."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: str) -> None:
    """One line. A file's name in it cannot send control codes to the terminal."""
    from midrib.base.files import printable

    print(printable(message), file=sys.stderr, flush=True)


def show(result: str) -> None:
    """As `say`, to standard output."""
    from midrib.base.files import printable

    print(printable(result))


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)


def progress_bar(*, shown: bool = True) -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        disable=not (shown and sys.stderr.isatty()),
    )
