"""The Python client.

>>> with Client() as client:  # doctest: +SKIP
...     client.run("threshold.count", {"n": 4})["functions"]
1882
"""

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self
from urllib.parse import quote

from linsep import codec
from linsep.codec import Json
from linsep.decoding import decode, decoder
from linsep.local import LOCAL_URL, local_key
from linsep.tables import Data, as_file, is_file, is_frame, json_text
from linsep.transport import ApiError, LinsepError, Transport, Unreachable

__all__ = ["ApiError", "Client", "Job", "JobFailed", "LinsepError", "Predictions", "Unreachable"]

LONG_POLL_SECONDS, PROGRESS_SECONDS = 30.0, 0.5
Decoders = dict[str, Callable[[Json], Any]]


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    seconds_left: float | None
    queued_because: str | None
    reused: bool
    tags: list[str]
    params: Any
    result: Any
    """Counts are `int` and rationals `Fraction`. None until it succeeds, and in lists."""
    error: dict[str, Any] | None
    json: dict[str, Any]
    """The job as the service sent it."""

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class JobFailed(LinsepError):
    def __init__(self, job: Job) -> None:
        super().__init__(job.error["detail"] if job.error else f"the job was {job.status}")
        self.job = job


class Predictions(list[Any]):
    """A label or a number for each row, and the rest of the route's answer as attributes."""

    def __init__(self, answer: Mapping[str, Any]) -> None:
        super().__init__(answer["predictions"])
        self.classes: list[Any] | None = answer["classes"]
        self.probabilities: list[list[float]] | None = answer["probabilities"]
        self.file_rows: list[int] | None = answer.get("file_rows")
        self.notes: list[str] = answer.get("notes", [])


class Client:
    """`url` and `key` default to LINSEP_URL and LINSEP_KEY, or else to the local `linsep serve`."""

    def __init__(self, url: str | None = None, key: str | None = None, *, retries: int = 6) -> None:
        url = url or os.environ.get("LINSEP_URL") or LOCAL_URL
        if not (key := key or os.environ.get("LINSEP_KEY") or local_key(url)):
            raise LinsepError(f"no key for {url}: give one, or set LINSEP_KEY")
        self.http = Transport(url, key, retries)
        self._kinds: dict[str, Decoders] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any route's JSON, or None if it has none. `options` are those of `Transport.send`."""
        if options.get("json") is not None:
            options["json"] = codec.Verbatim(json_text(options["json"]))
        content = self.http.send(method, path, **options).content
        return codec.loads(content) if content else None

    def download(self, path: str) -> bytes:
        return self.http.send("GET", path).content

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        """Every item of a paged route, fetched as it is needed."""
        while True:
            page = self.request("GET", path, query=query)
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]

    def run(
        self, kind: str, params: Mapping[str, Any], *, timeout: float | None = None, **options: Any
    ) -> Any:
        """Submit, wait, and return the result. Raises `JobFailed`; `options` are `submit`'s."""
        poll = _LongPoll(timeout)
        job = self.submit(kind, params, wait=poll.next_wait("the job"), **options)
        job = self._wait(job, poll, None)
        if job.status != "succeeded":
            raise JobFailed(job)
        return job.result

    def submit(
        self,
        kind: str,
        params: Mapping[str, Any],
        *,
        tags: Sequence[str] = (),
        fresh: bool = False,
        wait: float = 0,
        idempotency_key: str | None = None,
    ) -> Job:
        body = {"kind": kind, "params": self._uploaded(params), "tags": tags, "fresh": fresh}
        once = idempotency_key or True
        return self._job(
            self.request("POST", "/v1/jobs", json=body, query={"wait": wait}, once=once)
        )

    def wait(
        self,
        job: Job | str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Job], None] | None = None,
    ) -> Job:
        """The job once it has ended. After `timeout` it raises TimeoutError; the job goes on."""
        job = self.job(job) if isinstance(job, str) else job
        return self._wait(job, _LongPoll(timeout), on_progress)

    def batch(
        self,
        jobs: Sequence[Mapping[str, Any]],
        *,
        wait: bool = True,
        timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> list[Job]:
        """Submit `{"kind", "params"}` jobs, all or none, and return them in the same order."""
        poll, once = _LongPoll(timeout), idempotency_key or True
        query = {"wait": poll.next_wait("the batch") if wait else 0}
        ids: dict[int, str] = {}
        jobs = [
            {**job, "params": self._uploaded(job["params"], ids)} if "params" in job else job
            for job in jobs
        ]
        batch = self.request("POST", "/v1/batches", json={"jobs": jobs}, query=query, once=once)
        while wait and not batch["finished"]:
            query = {"wait": poll.next_wait(f"batch {batch['id']}")}
            batch = self.request("GET", f"/v1/batches/{batch['id']}", query=query)
        return [self._job(job) for job in batch["jobs"]]

    def job(self, job: Job | str, *, wait: float = 0) -> Job:
        return self._job(self.request("GET", _path(job), query={"wait": wait}))

    def jobs(self, **filters: Any) -> Iterator[Job]:
        """Newest first, by `status`, `kind`, `tag`, `batch`, `created_after`, `created_before`."""
        return map(self._job, self.pages("/v1/jobs", **filters))

    def cancel(self, job: Job | str) -> Job:
        return self._job(self.request("POST", f"{_path(job)}/cancel", once=True))

    def retry(self, job: Job | str) -> Job:
        return self._job(self.request("POST", f"{_path(job)}/retry"))

    def delete(self, job: Job | str) -> None:
        self.request("DELETE", _path(job))

    def rows(self, job: Job | str) -> Iterator[dict[str, Any]]:
        """What a job lists: functions, regions or epochs."""
        job = self.job(job) if isinstance(job, str) else job
        rows = self.pages(f"{_path(job)}/rows", limit=10_000)
        return map(self._decoders(job.kind)["row_schema"], rows)

    def plot(
        self, job: Job | str, file_type: Literal["svg", "png"] = "svg", view: str | None = None
    ) -> bytes:
        return self.http.send("GET", f"{_path(job)}/plot.{file_type}", query={"view": view}).content

    def upload(self, file: Data, *, labels: Data = None, **options: Any) -> dict[str, Any]:
        """Store a file, a DataFrame or an array as a data set. The answer shows how it was read."""
        files = {"file": as_file(file)} | ({} if labels is None else {"labels": as_file(labels)})
        return dict(decode(self.request("POST", "/v1/datasets", files=files, query=options)))

    def predict(self, model_id: str, rows: Data, **options: Any) -> Predictions:
        """For rows in the order of the features; or for a DataFrame or a file, by its names.

        `options` are the route's: `probabilities`, `unseen`, and those for reading a file.
        """
        is_named = is_frame(rows) or isinstance(rows, Mapping)
        is_named |= isinstance(rows, list) and bool(rows) and isinstance(rows[0], Mapping)
        given: dict[str, Any] = {"json": {"rows": rows}}
        if is_named or isinstance(rows, str) or is_file(rows) or getattr(rows, "ndim", 0) > 2:
            given = {"files": {"file": as_file(rows)}}
        path = f"/v1/models/{quote(model_id, '')}/predict"
        return Predictions(decode(self.request("POST", path, query=options, once=True, **given)))

    def _uploaded(self, params: Any, ids: dict[int, str] | None = None) -> Any:
        """With an id for a data set that is a DataFrame or a file. `ids` has those sent before."""
        if not isinstance(params, Mapping):
            return params
        params, ids = dict(params), {} if ids is None else ids
        for name in "dataset", "test":
            data: Data = params.get(name)
            if is_frame(data) or is_file(data) or hasattr(data, "ndim"):
                params[name] = ids[id(data)] = ids.get(id(data)) or self.upload(data)["id"]
            elif isinstance(data, Mapping) and is_frame(data.get("rows")):
                params[name] = {"features": list(map(str, data["rows"].columns)), **data}
        return params

    def _wait(self, job: Job, poll: "_LongPoll", on_progress: Callable[[Job], None] | None) -> Job:
        while not job.ended:
            seconds = poll.next_wait(f"job {job.id}")
            if on_progress:
                on_progress(job)
            job = self.job(job, wait=min(seconds, PROGRESS_SECONDS) if on_progress else seconds)
        return job

    def _job(self, sent: dict[str, Any]) -> Job:
        plain = {field.name for field in fields(Job)} - {"params", "result", "json"}
        values = {name: decode(sent[name]) for name in plain}
        if (result := sent.get("result")) is not None:
            result = self._decoders(sent["kind"])["result_schema"](result)
        return Job(**values, params=sent["params"], result=result, json=sent)

    def _decoders(self, kind: str) -> Decoders:
        if kind not in self._kinds:
            described = self.request("GET", f"/v1/kinds/{kind}")
            self._kinds[kind] = {
                of: decoder(described[of]) for of in ("result_schema", "row_schema")
            }
        return self._kinds[kind]


class _LongPoll:
    """Paces long polls: a busy service answers them at once, and must not be asked in a loop."""

    def __init__(self, timeout: float | None) -> None:
        self._deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        self._asked_at: float | None = None

    def next_wait(self, what: str) -> float:
        if self._asked_at is not None:
            if time.monotonic() >= self._deadline:
                raise TimeoutError(f"{what} has not ended yet")
            time.sleep(max(self._asked_at + PROGRESS_SECONDS - time.monotonic(), 0))
        self._asked_at = time.monotonic()
        return round(min(max(self._deadline - self._asked_at, 0), LONG_POLL_SECONDS), 3)


def _path(job: Job | str) -> str:
    return f"/v1/jobs/{quote(job if isinstance(job, str) else job.id, '')}"
