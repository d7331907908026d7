"""Checks a request for jobs that would take the API too long."""

from core.base.context import Context, Inputs
from core.base.values import Fault, Output, Strict
from core.jobs import attachments
from core.jobs.kind import HiddenKind, Lane

_BYTES_PER_SECOND = 5e6


class ReviewParams(Strict):
    """The request's body is the attachment `body`."""

    size: int
    is_batch: bool
    route: str | None
    """Given if the request has an `Idempotency-Key`, and so needs a fingerprint."""


class CheckedJob(Output):
    kind: str
    params_text: str
    """As JSON, which the API stores without reading it."""
    lane: Lane
    seconds: float
    name: str | None
    tags: list[str]
    fresh: bool
    fingerprint: str | None
    """If its result may be reused."""


class Verdict(Output):
    """The jobs, or why there are none."""

    jobs: list[CheckedJob] = []
    fingerprint: str | None = None
    unreadable: str | None = None
    faults: list[Fault] = []


class Review(HiddenKind[ReviewParams]):
    """Validates the jobs in a request, and estimates their cost."""

    name = "review"
    params = ReviewParams
    results = (Verdict,)

    def cost(self, params: ReviewParams, inputs: Inputs) -> float:
        return params.size / _BYTES_PER_SECOND

    def run(self, params: ReviewParams, context: Context) -> Verdict:
        from core.jobs.requests import review  # it imports every kind, this one included

        return review(attachments.read(context, "body"), params, context)


KIND = Review()
