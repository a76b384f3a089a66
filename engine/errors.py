"""Failures that reach people as one line, without a traceback."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause and, where there is one, the remedy."""


class Refusal(UserError):
    """The editor understood that it should not go on: the object is absent, or the edit is beyond it."""


class ModelUnavailable(UserError):
    """A pretrained model could not be had."""


class Cancelled(Exception):
    """The user stopped the work."""
