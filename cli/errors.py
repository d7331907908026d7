"""The errors that the command line prints as one line, and its exit codes."""

from enum import IntEnum

import linsep
from core.base.errors import Refusal


class Exit(IntEnum):
    FAILED = 1
    """The job failed, or the command could not do its work."""
    BAD_INPUT = 2
    UNAVAILABLE = 3
    """The service did not answer, or refused the key."""
    INTERRUPTED = 130


class CommandError(Exception):
    def __init__(self, message: object, code: int = Exit.FAILED) -> None:
        super().__init__(message)
        self.code = code


def explain(error: Exception) -> CommandError | None:
    """None if the error is linsep's own fault, and deserves its traceback."""
    if isinstance(error, CommandError):
        return error
    if isinstance(error, Refusal):
        return CommandError(": ".join(filter(None, (error.field, error.message))), Exit.BAD_INPUT)
    if isinstance(error, linsep.ApiError):
        is_ours = error.status >= 500 or error.status in (401, 403, 429)
        return CommandError(error, Exit.UNAVAILABLE if is_ours else Exit.BAD_INPUT)
    if isinstance(error, linsep.LinsepError):
        return CommandError(
            error, Exit.FAILED if isinstance(error, linsep.JobFailed) else Exit.UNAVAILABLE
        )
    if isinstance(error, OSError) and error.filename:
        return CommandError(f"{error.filename}: {error.strerror}", Exit.BAD_INPUT)
    return None
