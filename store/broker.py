"""Celery's set-up. A message holds no work: it only wakes a worker, which then asks SQL."""

import logging
import ssl
from typing import Any

from celery import Celery

from linsep.settings import Settings

TASK = "linsep.work"
TIMEOUT_SECONDS = 2
_VERIFIED = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
log = logging.getLogger(__name__)


def celery_app(settings: Settings, poll_seconds: float = 1) -> Celery:
    """`poll_seconds` is how often a consumer looks for messages, if they are files."""
    app = Celery("linsep", set_as_current=False, fixups=[])
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_connection_timeout=TIMEOUT_SECONDS,
        broker_channel_error_retry=True,
        **_transport(settings, poll_seconds),
    )
    return app


def _transport(settings: Settings, poll_seconds: float) -> dict[str, Any]:
    if settings.broker_url is not None:
        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        url = settings.broker_url.get_secret_value()
        return {
            "broker_url": url,
            # kombu alone would trust any certificate. `ssl_` options in the URL replace these.
            "broker_use_ssl": url.lower().startswith("rediss:") and _VERIFIED,
            # An acknowledgement that timed out in Redis would leave its worker deaf for good.
            "broker_transport_options": {**timeouts, "max_retries": 0, "ack_emulation": False},
        }
    folder = settings.private_data_dir() / "broker"
    folder.mkdir(exist_ok=True)
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "store.file_broker:Transport",
        "broker_transport_options": {
            "data_folder_in": str(folder),
            "data_folder_out": str(folder),
            "polling_interval": poll_seconds,
        },
    }


def queue_name(lane: str) -> str:
    return f"linsep-{lane}"


def wake(app: Celery, lane: str) -> None:
    """Wake one worker of a lane. A failure is not an error: the sweeper will try again."""
    try:
        app.send_task(TASK, queue=queue_name(lane))
    except Exception as error:
        log.warning("could not wake the %s lane: %s", lane, error)


def is_reachable(app: Celery) -> bool:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except Exception:
        return False
    return True
