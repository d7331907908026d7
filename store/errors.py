"""Why the store will not do something. Messages are for users."""


class Missing(Exception):
    """It does not exist, or the key may not know that it does."""

    def __init__(self, what: str) -> None:
        super().__init__(f"there is no such {what}, or it belongs to another key")


class Conflict(Exception):
    """It is in the wrong state for this."""


class QueueFull(Exception):
    """The key has too much waiting already."""
