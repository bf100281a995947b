"""The errors that a user can cause. Each message names the file and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class MidribError(Exception):
    """Base of every error that a user can cause."""


class UsageError(MidribError):
    """An option or argument that cannot be right, whatever the files hold."""


class ImageError(MidribError):
    """A picture or mask that cannot be used."""


class DatasetError(MidribError):
    """A dataset, a label or a folder of maps that cannot be used."""


class ModelError(MidribError):
    """A model or recipe that cannot be used."""


class TrainingError(MidribError):
    """A run that cannot start or go on."""


class FileError(MidribError):
    """A result that cannot be written, or read back."""


class ClusterError(MidribError):
    """Workers that cannot be reached, or that stopped."""


@contextmanager
def needs_extra(extra: str, subject: str = "") -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MidribError(
            f"{subject}this needs the '{extra}' extra ({error.name} is missing). "
            f"In midrib's source folder, run: pip install '.[{extra}]'"
        ) from error
