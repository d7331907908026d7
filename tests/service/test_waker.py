from queue import Empty, SimpleQueue

import pytest

from api import waker


def test_messages_are_gathered_until_a_client_waits(monkeypatch):
    monkeypatch.setattr(waker, "PAUSE_SECONDS", 600)
    sent = SimpleQueue()
    waking = waker.Waker(sent.put)
    waking.wake("quick")
    assert sent.get(timeout=60) == "quick"
    for _ in range(3):
        waking.wake("train")
    with pytest.raises(Empty):
        sent.get(timeout=0.1)
    waking.hurry()
    assert sent.get(timeout=60) == "train"
    assert sent.empty()
