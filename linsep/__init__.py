"""Exact threshold logic, region counting and neural networks, as a job service."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linsep.client import ApiError, Client, Job, JobFailed, LinsepError, Unreachable

__all__ = ["ApiError", "Client", "Job", "JobFailed", "LinsepError", "Unreachable"]
__version__ = "0.1.0.dev0"


def __getattr__(name: str) -> Any:
    """The service imports this package too, and has no use for the client's HTTP library."""
    if name not in __all__:
        raise AttributeError(f"module 'linsep' has no attribute {name!r}")
    from linsep import client

    return getattr(client, name)
