"""Failures that reach people as one line, without a traceback."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remedy:
    """What to do, where the command line and the page have different ways."""

    command: str
    page: str
    download: str = ""  # the editor or generator to get, if that is the remedy

    def __str__(self) -> str:
        return self.command


class UserError(ValueError):
    """Something the user can put right. The message names the cause and, where there is one, the remedy."""

    def __init__(self, cause: str = "", remedy: Remedy | None = None) -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}" if self.remedy else self.cause


class Refusal(UserError):
    """The editor will not go on, as when the object is absent. It says why, and what would work."""


class Beyond(Refusal):
    """The edit makes sense, but this editor cannot do it. Another may."""


class ModelUnavailable(UserError):
    """A pretrained model could not be had."""


class Cancelled(Exception):
    """The user stopped the work."""


def for_page(error: BaseException) -> str:
    """Its message, with the page's remedy in place of the command line's."""
    return f"{error.cause} {error.remedy.page}" if isinstance(error, UserError) and error.remedy else str(error)


def in_words(error: Exception) -> str:
    """For one of many items that failed, whatever the cause."""
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
