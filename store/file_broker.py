"""kombu's filesystem transport, made safe for several writers and readers at once."""

import os
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    # Bindings stay in memory: the parent class keeps them in files that processes can tear.
    supports_fanout = False
    get_table = virtual.Channel.get_table
    _delete = virtual.Channel._delete

    def _put(self, queue: str, payload: Any, **_: Any) -> None:
        """A message gets its name only once it is whole."""
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4().hex}")
        try:
            draft.write_text(dumps(payload))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        except OSError:
            draft.unlink(missing_ok=True)
            raise

    def _get(self, queue: str) -> Any:
        """A message is the reader's who deletes it. Every message is alike, so any will do."""
        for name in os.listdir(self.data_folder_in):  # noqa: PTH208 (polled, and much the faster)
            if name.endswith(f".{queue}.msg"):
                message = Path(self.data_folder_in, name)
                try:
                    payload = message.read_bytes()
                    message.unlink()
                    return loads(payload)
                except (FileNotFoundError, ValueError):  # taken by another, or cut by a power loss
                    continue
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
