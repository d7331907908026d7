"""The small pages that a platform's frame shows, and who may frame them."""

from collections.abc import Iterable

from flask import Response, g, render_template

from api.service import database
from linsep import codec
from linsep.codec import Json
from store.lti import platforms

AGAIN = "Go back to your course, and open the link again."
TELL_ADMIN = "Ask your instructor to pass this message on to whoever runs linsep."


class Refused(Exception):
    """It is shown as a page, with what the person can do about it."""

    def __init__(self, reason: str, advice: str, status: int = 400) -> None:
        super().__init__(reason)
        self.reason, self.advice, self.status = reason, advice, status


def open_to(origins: Iterable[str]) -> None:
    """Lets these frame the response, and be sent its forms."""
    g.platform_origins = sorted(origins)


def step(name: str, title: str, data: Json) -> Response:
    """A page that `static/lti/handshake.js` carries on from."""
    return Response(render_template("lti.html", title=title, step=name, data=codec.dumps(data)))


def refusal(error: Refused) -> Response:
    if "platform_origins" not in g:
        open_to({origin for each in platforms.matching(database()) for origin in each.own_origins})
    page = render_template("lti.html", title="linsep cannot open this", refusal=error)
    return Response(page, error.status)
