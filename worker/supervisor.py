"""Starts the service's processes, restarts any that dies, and leaves none behind.

The children are crash-only: SQL holds all state, so stopping one is killing it and handing its
step back. The supervisor has no threads, which makes forking it safe.
"""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from core.jobs.kind import Lane
from linsep.settings import Settings
from store.database import new_id
from worker import process, webhooks
from worker.sweeper import Sweeper

SWEEP_SECONDS = 1.0
RESTART_SECONDS = 1.0
"""The least time between two starts of one child."""
STOP_SECONDS = 4.0
STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
log = logging.getLogger(__name__)


@dataclass
class _Child:
    name: str
    run: Callable[[str], None]
    lane: Lane | None = None
    id: str = ""
    process: BaseProcess | None = None
    started_at: float = -RESTART_SECONDS


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._sweeper = settings, Sweeper(settings)
        self._children: list[_Child] = []
        # Only the supervisor holds the writing end, so children see it close however it dies.
        self._lifeline, self._held_end = os.pipe()
        self._signals, signal_end = os.pipe()
        os.set_blocking(signal_end, False)
        signal.set_wakeup_fd(signal_end)
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, lambda *_: None)

    def add(self, name: str, run: Callable[[], None]) -> None:
        self._children.append(_Child(name, lambda _: run()))
        self._start(self._children[-1])

    def add_workers(self, sizes: Mapping[Lane, int]) -> None:
        process.preload(sizes)
        for lane, size in sizes.items():
            for _ in range(size):
                run = partial(process.work, self._settings, lane)
                self._children.append(_Child(f"worker {lane}", run, lane))
                self._start(self._children[-1])
        self.add("webhooks", partial(webhooks.deliver_for_ever, self._settings))

    def run(self) -> None:
        """Returns after SIGTERM, SIGINT or SIGHUP, once every child has gone."""
        try:
            while True:
                for child in self._children:
                    self._keep_alive(child)
                living = [child for child in self._children if child.process]
                if any(child.lane for child in self._children):
                    self._sweeper.sweep({child.id: child.lane for child in living if child.lane})
                sentinels = [child.process.sentinel for child in living if child.process]
                if self._signals in wait([self._signals, *sentinels], SWEEP_SECONDS):
                    return
        finally:
            self._stop()

    def _keep_alive(self, child: _Child) -> None:
        if child.process and (code := child.process.exitcode) is not None:
            log.warning("the %s process ended with code %d; restarting it", child.name, code)
            self._reap(child, code)
        if not child.process and time.monotonic() > child.started_at + RESTART_SECONDS:
            self._start(child)

    def _start(self, child: _Child) -> None:
        self._sweeper.database.engine.dispose()
        child.id, child.started_at = f"{new_id()}@{socket.gethostname()}", time.monotonic()
        child.process = multiprocessing.get_context("fork").Process(
            target=self._run_child, args=(child,)
        )
        # Held back until the child has its own handlers; else it would pass one on to us.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            child.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def _run_child(self, child: _Child) -> None:
        """In the child. A group of its own keeps Ctrl-C away, and holds whatever it starts."""
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may still write to the terminal
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        os.close(self._held_end)
        if sys.platform == "linux":  # on macOS it crashes after a fork, so it is not installed
            os.environ["SPT_NOENV"] = "1"
            from setproctitle import setproctitle

            setproctitle(f"linsep {child.name}")
        threading.Thread(target=self._die_with_supervisor, daemon=True).start()
        child.run(child.id)

    def _die_with_supervisor(self) -> None:
        os.read(self._lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    def _reap(self, child: _Child, exit_code: int) -> None:
        if child.process and child.process.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.process.pid, signal.SIGKILL)
            child.process.join()
            child.process.close()
        if child.lane:
            self._sweeper.note_exit(child.id, exit_code)
        child.process = None

    def _stop(self) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        for child in self._children:
            if child.process:
                child.process.terminate()
        for child in self._children:
            if child.process:
                child.process.join(max(deadline - time.monotonic(), 0))
                self._reap(child, exit_code=0)
        if any(child.lane for child in self._children):
            self._sweeper.sweep({})
