"""The errors that a user can cause. Each message names the file and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

Answers = dict[str, dict[str, Any]]


class MidribError(Exception):
    """Base of every error that a user can cause."""


class UsageError(MidribError):
    """An option or argument that cannot be right, whatever the files hold."""


class ImageError(MidribError):
    """A picture or mask that cannot be used."""


class DoubtError(ImageError):
    """A picture that can be read in several ways. The message names the options that settle it.

    For those who ask otherwise, `answers` has those options for each answer to the `question`.
    """

    def __init__(self, message: str, question: str = "", answers: Answers | None = None) -> None:
        super().__init__(message)
        self.question, self.answers = question, answers or {}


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
