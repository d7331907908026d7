"""Settings, read from environment variables that start with `LINSEP_`."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from linsep.limits import Limits
from linsep.local import KEY_FILE, usual_data_dir


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="LINSEP_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=usual_data_dir)
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    admin_key: SecretStr | None = None
    lease_seconds: PositiveFloat = 15
    max_waiting_clients: PositiveInt = 256
    webhook_hosts: str = ""
    """Where webhooks may go: `host` or `host:port`, parted by commas. By default nowhere."""
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include=set(Limits.model_fields)))

    @property
    def admin_key_file(self) -> Path:
        return self.data_dir / KEY_FILE

    def private_data_dir(self) -> Path:
        """The data directory, made for its owner alone if it is new."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir
