"""Something scarce in an API process, shared so that no key can take it all."""

import threading
from collections import Counter

from flask import g


class Shares:
    """A key may take more only while it holds less than `greed` times what is free.

    So one key alone stops at greed / (greed + 1) of the whole, each further key stops sooner, and
    a key that holds nothing gets whatever is left.
    """

    def __init__(self, whole: int, greed: int) -> None:
        self._free, self._greed = whole, greed
        self._held: Counter[str] = Counter()
        self._changed = threading.Condition()

    def take(self, key_id: str, amount: int = 1, patience: float = 0) -> bool:
        def may_take() -> bool:
            return amount <= self._free and self._held[key_id] < self._greed * self._free

        with self._changed:
            if taken := self._changed.wait_for(may_take, patience):
                self._held[key_id] += amount
                self._free -= amount
            return taken

    def give_back(self, key_id: str, amount: int = 1) -> None:
        with self._changed:
            self._held[key_id] -= amount
            self._free += amount
            if not self._held[key_id]:
                del self._held[key_id]
            self._changed.notify_all()


def current_key() -> str:
    """Requests without a key share the empty one."""
    return str(g.caller.id) if "caller" in g else ""
