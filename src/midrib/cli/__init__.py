"""The `midrib` command. Each command imports what it needs, so that help comes at once."""

import gc
import io
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from midrib import __version__
from midrib.base.console import say
from midrib.base.errors import MidribError, UsageError
from midrib.cli import datasets, evaluate, models, pictures, serve, train

app = App(
    "midrib",
    help="Find the skeletons of the objects in a photograph, with their thickness.",
    version=__version__,
    help_format="markdown",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_dataset = App("dataset", help="Make a training set from masks, or inspect one.")
_dataset.command(datasets.build)
_dataset.command(datasets.check)
app.command(pictures.demo, sort_key=1)
app.command(pictures.detect, sort_key=2)
app.command(pictures.skeletonize, sort_key=3)
app.command(pictures.measure, sort_key=4)
app.command(evaluate.evaluate, sort_key=5)
app.command(train.train, sort_key=6)
app.command(models.models, sort_key=7)
app.command(serve.serve, sort_key=8)
app.command(_dataset)


def program() -> int:
    """`main` in a process of its own, which need not search its modules for garbage."""
    gc.set_threshold(20_000)  # the default collects many times during the imports
    for stream in sys.stdout, sys.stderr:  # a redirected console may not encode every name
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    status = main()
    gc.freeze()  # and again at exit
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 if all is done, 1 if something failed, 2 for wrong usage."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            return int(app(arguments, exit_on_error=False) or 0)
    except CycloptsError:  # it has printed the reason
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except (MidribError, OSError) as error:
        say(f"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        say("error: out of memory")
        return 1
    except KeyboardInterrupt as interrupt:
        say(str(interrupt) or "interrupted")
        return 130
