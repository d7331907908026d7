"""The service's log, on stderr: a line of text or of JSON for each event."""

import logging

from pythonjsonlogger.json import JsonFormatter

from linsep.settings import Settings

_OURS = ("api", "cli", "store", "worker")
_DETAILS = ("job_id", "kind", "step", "seconds")


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        details = (f"{name}={vars(record)[name]}" for name in _DETAILS if name in vars(record))
        return " ".join((super().formatMessage(record), *details))


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    if settings.log_format == "json":
        names = {"levelname": "level", "name": "logger"}
        fields = "%(levelname)s %(name)s %(process)d %(message)s"
        handler.setFormatter(JsonFormatter(fields, rename_fields=names, timestamp="time"))
    else:
        handler.setFormatter(_Text("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for package in _OURS:
        logging.getLogger(package).setLevel(settings.log_level.upper())
