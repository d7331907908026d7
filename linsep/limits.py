"""What an operator lets one request or job use. Each is also a `LINSEP_` setting."""

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    max_work_hours: PositiveFloat = 24
    """A job estimated to need more core-hours is refused."""
    max_body_mb: PositiveInt = 256
    """The size of a request, uploads included."""
    max_memory_mb: PositiveInt = 2048
    """What a job may plan to allocate."""
