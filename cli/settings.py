"""The settings for a command."""

import sys
from pathlib import Path

from pydantic import ValidationError

from cli.errors import CommandError
from core.base.values import faults_of
from linsep.settings import Settings

MAX_INTEGER_DIGITS = 20_000


def read_settings(data_dir: Path | None = None) -> Settings:
    sys.set_int_max_str_digits(MAX_INTEGER_DIGITS)
    try:
        return Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        fault = faults_of(error, None)[0]
        raise CommandError(f"LINSEP_{fault.field.upper()} {fault.message}") from None
