"""Failures that reach people as one line, without a traceback."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause and, where there is one, the remedy."""


class Refusal(UserError):
    """The editor will not go on, as when the object is absent. It says why, and what would work."""


class Beyond(Refusal):
    """The edit makes sense, but this editor cannot do it. Another may."""


class ModelUnavailable(UserError):
    """A pretrained model could not be had."""


class Cancelled(Exception):
    """The user stopped the work."""
