"""What an operator lets one request or job use. Each is also a `LINSEP_` setting."""

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    max_work_hours: PositiveFloat = 24
    """A job estimated to need more core-hours is refused; one that takes twice as many fails."""
    max_quick_seconds: PositiveFloat = 300
    """A job in the quick lane fails after this long. It includes compiling kernels."""
    max_memory_mb: PositiveInt = 2048
    """What a job may plan to allocate. On Linux a worker cannot grow by more than twice this."""
    max_body_mb: PositiveInt = 256
    """The size of an upload."""
    max_json_mb: PositiveInt = 32
    """The size of a JSON body, which takes many times that in memory."""
    max_queued_jobs: PositiveInt = 20_000
    """For one key in one lane."""
    max_requests_per_minute: PositiveInt = 60_000
    """For one key, in each API process."""
