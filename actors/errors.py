"""Failures that are meant for the user."""

LOG_IN = "To log in, run `pi` in a terminal and type /login."
NO_MODEL = f"pi has no credentials for any model. {LOG_IN}"


class Refused(Exception):
    """Something could not be done. The text names the cause and the fix."""


class NotFound(Refused):
    """No conversation has that id."""


class NeedsLogin(Refused):
    """pi has no credentials for any model."""


class Expected(Exception):
    """Ends an actor as a crash does, but is no bug of ours, so the log needs no traceback."""


def leaf(error: BaseException) -> BaseException:
    """The first real error inside the groups that nurseries wrap around it."""
    return leaf(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
