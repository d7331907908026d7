"""What the commands that talk to a service share: its client, its paths, and progress bars."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

import linsep
from cli.errors import CommandError, Exit


def connect(url: str | None, data_dir: Path | None = None) -> "linsep.Client":
    from linsep.local import LOCAL_URL, local_key

    url = url or LOCAL_URL
    if not url.startswith(("http://", "https://")):
        raise CommandError(
            f"--url should start with http:// or https://, as in {LOCAL_URL}", Exit.BAD_INPUT
        )
    if not (key := os.environ.get("LINSEP_KEY") or local_key(url, data_dir)):
        mend = "set LINSEP_KEY, or for your own `linsep serve` give its --data-dir"
        raise CommandError(f"no key for {url}: {mend}", Exit.UNAVAILABLE)
    return linsep.Client(url.rstrip("/").removesuffix("/v1"), key, retries=3)


def path_of(resource: str, item: str) -> str:
    return f"/v1/{resource}/{quote(item, '')}"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Gives a function of the share done and a note. It draws only on a terminal, to stderr."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    label = TextColumn("{task.description}", markup=False)
    note = TextColumn("{task.fields[note]}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), note)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1, note="")
        yield lambda done, text: bar.update(task, completed=done, note=text)


def follow(client: "linsep.Client", job: "linsep.Job", title: str = "") -> "linsep.Job":
    """Wait with a progress bar, and raise unless it succeeds. Ctrl-C leaves the job running."""
    where = f"{job.id} --url {shlex.quote(client.http.url)}"
    try:
        if not job.ended:
            with progress_bar(title or job.kind) as show:
                job = client.wait(job, on_progress=lambda now: show(now.progress, _note(now)))
    except KeyboardInterrupt:
        raise CommandError(
            f"the job goes on. Pick it up with `linsep jobs wait {where}`, "
            f"or stop it with `linsep jobs cancel {where}`",
            Exit.INTERRUPTED,
        ) from None
    if job.status == "cancelled":
        raise CommandError(f"the job was cancelled. Resume it with `linsep jobs retry {where}`")
    if job.status != "succeeded":
        raise linsep.JobFailed(job)
    return job


def _note(job: "linsep.Job") -> str:
    if job.seconds_left is None:
        return job.queued_because or ""
    return f"about {timedelta(seconds=round(job.seconds_left))} left"
