"""Write the two reference pages of the manual, from the commands' help and from the docstrings.

python tools/reference.py
"""

import inspect
import re
from pathlib import Path

import midrib
from midrib.cli import app
from midrib.skeleton.parts import Curve

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- The rest is written by tools/reference.py. -->\n"
FUNCTIONS = "detect", "load", "skeletonize", "frames", "track", "export", "evaluate", "train"
CLASSES = "Detector", "Skeleton", "Object", "Strand", "Branch", "Curve", "Node", "Frame", "Score"
COMMANDS = (
    *("demo", "detect", "skeletonize", "measure", "evaluate", "train"),
    *("dataset build", "dataset check", "models", "serve"),
)


def one_line(text):
    return " ".join((text or "").split())


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in lines)


def command(name):
    own = app
    for word in name.split():
        own = own[word]
    rows = []
    for argument in own.assemble_argument_collection(
        default_parameter=app.default_parameter, parse_docstring=True
    ):
        if argument.show and not argument.children:
            names = ", ".join(f"`{each}`" for each in dict.fromkeys(argument.names))
            default = argument.field_info.default
            shown = f"`{default}`" if default and type(default) in (str, int, float) else ""
            rows.append((names, one_line(argument.parameter.help), shown))
    summary = inspect.getdoc(own.default_command).split("\n\n")[0]
    return f"## `midrib {name}`\n\n{summary}", rows


def commands():
    parts = dict(map(command, COMMANDS))
    detect, skeletonize = (list(parts.values())[k] for k in (1, 2))
    shared = [row for row in detect if row in skeletonize and row[0].startswith("`--")]
    header = "Option", "Meaning", "Default"
    for title, rows in parts.items():
        yield title
        if takes_shared := rows in (detect, skeletonize) or "measure" in title.split("\n")[0]:
            rows = [row for row in rows if row not in shared]
        if rows:
            yield table(header, rows)
        if takes_shared:
            yield "It also takes the [shared options](#shared-options)."
    yield "## Shared options\n\n`measure` reads no picture, so it has none of the first three."
    yield table(header, shared)


def signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(plain)}"


def described(thing):
    """Its docstring, with a list of arguments or attributes as a table."""
    for paragraph in inspect.getdoc(thing).split("\n\n"):
        title, *items = re.split(r"\n {4}(\w+): ", paragraph)
        rows = [(f"`{a}`", one_line(b)) for a, b in zip(items[::2], items[1::2], strict=True)]
        yield (
            table((title.rstrip(":").replace("Args", "Arguments"), ""), rows) if rows else paragraph
        )


def members(kind):
    owners = [each for each in kind.__mro__ if each is kind or each.__name__.startswith("_")]
    for name, member in (item for each in owners for item in vars(each).items()):
        if name == "__call__" or not (name.startswith("_") or name in kind.__dataclass_fields__):
            member = getattr(kind, name)
            if not inspect.getdoc(member) or not member.__doc__:
                raise SystemExit(f"{kind.__name__}.{name} has no docstring")
            yield name, member


def python():
    for name in FUNCTIONS:
        yield f"## `{name}`\n\n`{signature(f'midrib.{name}', getattr(midrib, name))}`"
        yield from described(getattr(midrib, name))
    for kind in (Curve if name == "Curve" else getattr(midrib, name) for name in CLASSES):
        yield f"## `{kind.__name__}`"
        yield from described(kind)
        rows, longer = [], []
        for name, member in members(kind):
            name = name.replace("__call__", kind.__name__.lower())
            title = f"`{signature(name, member) if callable(member) else name}`"
            if "Args:" in member.__doc__:
                longer += [title, *described(member)]
            else:
                rows.append((title, one_line(member.__doc__)))
        yield table(("Member", ""), rows)
        yield from longer


def pages():
    for name, parts in ("commands.md", commands()), ("python.md", python()):
        opening = (DOCS / name).read_text("utf-8").partition(MARK)[0]
        yield DOCS / name, opening + MARK + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, "utf-8")
