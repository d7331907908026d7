"""`/v1/webhooks` and `/v1/deliveries`."""

from typing import Any, Literal, get_args

from flask_openapi import APIBlueprint
from pydantic import Field

from api.auth import RUNS_JOBS, allow, caller
from api.openapi import json_body
from api.schemas import Body, ById, Paging, Reply, Time
from api.service import database, service
from core.base.errors import Refusal
from core.base.values import Strict
from store.webhooks import deliveries, endpoints
from store.webhooks.endpoints import Event

blueprint = APIBlueprint("webhooks", __name__, url_prefix="/v1", abp_tags=[{"name": "webhooks"}])

DeliveryStatus = Literal["pending", "delivered", "failed"]
_EXAMPLE = {"url": "https://lms.example.edu/hooks/linsep", "events": ["grade.finished"]}


class WebhookRequest(Strict):
    url: str = Field(max_length=2000)
    """On a host that the operator lists in LINSEP_WEBHOOK_HOSTS."""
    events: list[Event] = Field(list(get_args(Event)), min_length=1, max_length=10)


class Webhook(Body):
    id: str
    url: str
    events: list[Event]
    created_at: Time
    disabled_at: Time | None
    """When its receiver answered 410. Retrying one of its messages enables it again."""


class NewWebhook(Webhook):
    secret: str
    """Verifies the signatures. It is not shown again."""


class WebhookList(Body):
    items: list[Webhook]
    next_cursor: str | None


class DeliveryAttempt(Body):
    at: Time
    status: int | None
    """The receiver's HTTP status, if it answered."""
    error: str | None


class Delivery(Body):
    id: str
    """The `webhook-id` of every attempt."""
    status: DeliveryStatus
    created_at: Time
    next_attempt_at: Time | None
    attempts: list[DeliveryAttempt]
    payload: dict[str, Any]


class DeliveryList(Body):
    items: list[Delivery]
    next_cursor: str | None


class DeliveryFilters(Paging):
    status: DeliveryStatus | None = None


@blueprint.post(
    "/webhooks",
    responses={201: NewWebhook},
    request_body=json_body(WebhookRequest, {"Grades": _EXAMPLE}),
)
@allow(*RUNS_JOBS)
def create_webhook(body: WebhookRequest) -> Reply:
    """Be told when your jobs end, or when a submission to your assignments is graded"""
    if objection := endpoints.objection(body.url, service().settings.webhook_hosts):
        raise Refusal(objection, "url")
    made = endpoints.create(database(), caller(), body.url, sorted(set(body.events)))
    return NewWebhook(**made).model_dump(), 201


@blueprint.get("/webhooks", responses={200: WebhookList})
@allow(*RUNS_JOBS)
def list_webhooks(query: Paging) -> Reply:
    """List your webhooks"""
    page = endpoints.page(database(), caller(), query.cursor, query.limit)
    return WebhookList(**vars(page)).model_dump()


@blueprint.delete("/webhooks/<id>", responses={204: None})
@allow(*RUNS_JOBS)
def delete_webhook(path: ById) -> Reply:
    """Delete a webhook with its log"""
    endpoints.remove(database(), caller(), path.id)
    return "", 204


@blueprint.get("/webhooks/<id>/deliveries", responses={200: DeliveryList})
@allow(*RUNS_JOBS)
def list_deliveries(path: ById, query: DeliveryFilters) -> Reply:
    """List a webhook's messages with every attempt, newest first"""
    page = deliveries.page(database(), caller(), path.id, query.status, query.cursor, query.limit)
    return DeliveryList(**vars(page)).model_dump()


@blueprint.post("/deliveries/<id>/retry", responses={200: Delivery})
@allow(*RUNS_JOBS)
def retry_delivery(path: ById) -> Reply:
    """Send a pending or failed message again now"""
    return Delivery(**deliveries.retry(database(), caller(), path.id)).model_dump()
