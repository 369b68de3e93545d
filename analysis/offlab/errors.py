"""Errors that are the user's to mend, with offbench's exit statuses."""

import sys


class OfflabError(Exception):
    """Shown as one message, without a traceback."""

    status = 2


class UsageError(OfflabError):
    """Bad usage or input."""


class MachineError(OfflabError):
    """This machine cannot do it."""

    status = 3


class WrongResultError(OfflabError):
    """A kernel failed its check."""

    status = 1


def warn(message: str) -> None:
    print(f"offlab: warning: {message}", file=sys.stderr)
