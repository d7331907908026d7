"""The error that the command line prints as one line."""


class CommandError(Exception):
    pass
