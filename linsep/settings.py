"""Settings, read from environment variables that start with `LINSEP_`."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from linsep.limits import Limits
from linsep.local import KEY_FILE, usual_data_dir


def usable_cores() -> int:
    """The cores that this process may run on, or its container's quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_cpu_quotas(Path("/"))])


def _cpu_quotas(root: Path) -> Iterator[int]:
    """In whole cores, of this process's control group and of each above it, in version 1 or 2."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        for group in (own := Path(path.lstrip("/")), *own.parents):
            folder = root / "sys/fs/cgroup" / controllers / group
            with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                if quota > 0:
                    yield math.ceil(quota / period)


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
