"""Where a `linsep serve` on this machine is found."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

LOCAL_URL = "http://127.0.0.1:8000"
KEY_FILE = "admin.key"


def usual_data_dir() -> Path:
    return user_data_path("linsep")


def local_key(url: str, data_dir: Path | None = None) -> str | None:
    """This machine's admin key, which is never offered to another host."""
    if urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
        return None
    folder = data_dir or Path(os.environ.get("LINSEP_DATA_DIR") or usual_data_dir())
    file = folder.expanduser() / KEY_FILE
    return os.environ.get("LINSEP_ADMIN_KEY") or (file.read_text() if file.is_file() else None)
