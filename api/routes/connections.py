"""A course's connections to learning platforms: its class list there, and its scores."""

import asyncio
from typing import Any

from flask_openapi import APIBlueprint

from api import grades
from api.auth import STAFF, allow, caller
from api.problems import Problem
from api.schemas import Body, ById, Query, Reply, Time
from api.service import database
from core.grading.lti import Person
from store.errors import Conflict
from store.grading import assignments
from store.lti import accounts, contexts, links, platforms
from store.lti.links import State
from store.lti.platforms import PlatformRow
from store.lti.services import PlatformError, Services

blueprint = APIBlueprint(
    "connections", __name__, url_prefix="/v1", abp_tags=[{"name": "platforms"}]
)

CLASS_LIST_SECONDS = 55
"""For all of its pages, within the minute that clients and proxies wait."""


class ByConnection(ById):
    connection: str


class Connection(Body):
    id: str
    platform: str
    title: str
    """Of the platform's course."""
    created_at: Time


class ConnectionList(Body):
    items: list[Connection]


class ConnectionCode(Body):
    code: str
    """To paste in when linsep is first opened from the platform's course. It works once."""
    expires_at: Time


class ClassListQuery(Query):
    drop_missing: bool = False
    """Drop the students whom the platform does not list."""


class ClassList(Body):
    students: int
    added: int
    dropped: int
    notes: list[str]


class PlatformScore(Body):
    student: str
    student_id: str
    score: float | None
    max_score: float
    platform_course: str | None
    state: State
    reason: str | None
    """Why it has not arrived: for one that was tried, what the platform answered."""
    last_attempt_at: Time | None
    next_attempt_at: Time | None


class PlatformScoreList(Body):
    items: list[PlatformScore]


class PlatformScoreQuery(Query):
    undelivered: bool = False


class ScoresRetried(Body):
    scores: int


@blueprint.get("/courses/<id>/connections", responses={200: ConnectionList})
@allow(*STAFF)
def list_connections(path: ById) -> Reply:
    """List the platforms' courses that are connected to this one"""
    found = contexts.of_course(database(), caller(), path.id)
    return ConnectionList.model_validate({"items": found}).model_dump()


@blueprint.post("/courses/<id>/connection-codes", responses={201: ConnectionCode})
@allow("instructor")
def create_connection_code(path: ById) -> Reply:
    """Make a code that connects a platform's course to this one"""
    code, expires_at = contexts.new_code(database(), caller(), path.id)
    return ConnectionCode(code=code, expires_at=expires_at).model_dump(), 201


@blueprint.delete("/courses/<id>/connections/<connection>", responses={204: None})
@allow("instructor")
def disconnect(path: ByConnection) -> Reply:
    """Disconnect a platform's course. Students and their work stay"""
    contexts.disconnect(database(), caller(), path.id, path.connection)
    return "", 204


@blueprint.post("/courses/<id>/class-list", responses={200: ClassList})
@allow("instructor")
def pull_class_list(path: ById, query: ClassListQuery) -> Reply:
    """Enrol the students whom the connected platforms list"""
    if not (connected := contexts.of_course(database(), caller(), path.id)):
        raise Conflict("this course is not connected to a platform")
    if silent := next((each for each in connected if not each["members_url"]), None):
        raise Conflict(
            f"{silent['platform']} has offered no class list for {silent['title']!r}; allow Names "
            "and Roles there, and open one of linsep's links in that course"
        )
    try:
        lists = asyncio.run(asyncio.wait_for(_fetch(connected), CLASS_LIST_SECONDS))
    except (PlatformError, TimeoutError) as error:
        cause = str(error) or f"it took over {CLASS_LIST_SECONDS} s"
        raise Problem(424, f"the class list was not read, and nothing changed: {cause}") from None
    done = accounts.enrol(database(), caller(), path.id, lists, drop_missing=query.drop_missing)
    return ClassList(**vars(done)).model_dump()


async def _fetch(connected: list[dict[str, Any]]) -> dict[int, tuple[PlatformRow, list[Person]]]:
    services, lists = Services(database()), {}
    for context in connected:
        platform = platforms.get(database(), context["platform_id"])
        members = await services.members(platform, context["members_url"])
        lists[context["seq"]] = platform, [member.person for member in members]
    return lists


@blueprint.get("/assignments/<id>/platform-scores", responses={200: PlatformScoreList})
@allow(*STAFF)
def list_platform_scores(path: ById, query: PlatformScoreQuery) -> Reply:
    """Whether each student's score has reached the platform, and if not, why"""
    found = assignments.get(database(), caller(), path.id)
    grades.catch_up(found, wait=0)
    lines = links.progress(database(), found)
    chosen = [line for line in lines if not (query.undelivered and line["state"] == "delivered")]
    return PlatformScoreList.model_validate({"items": chosen}).model_dump()


@blueprint.post("/assignments/<id>/platform-scores/retry", responses={200: ScoresRetried})
@allow(*STAFF)
def retry_platform_scores(path: ById) -> Reply:
    """Try again now to send the scores that are pending or have failed"""
    found = assignments.get(database(), caller(), path.id)
    return ScoresRetried(scores=links.send_again(database(), found)).model_dump()
