"""A platform's registration, courses and links, and a browser's part in a launch without one."""

import functools
import json
import uuid
from html.parser import HTMLParser

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.courses import AND, NUMBER
from tests.harness import eventually
from tests.lti.openedx import OpenEdx

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_web = httpx.Client(trust_env=False, timeout=90, verify=False)  # all of it is plain HTTP


@functools.cache
def _running(folder):
    """Django can be set up only once in a process."""
    return OpenEdx(folder)


@pytest.fixture
def openedx(tmp_path_factory):
    yield (server := _running(tmp_path_factory.getbasetemp()))
    server.intercept = None


@functools.cache
def private_key(name):
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    plain = (formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption())
    return key.private_bytes(*plain).decode()


class Page(HTMLParser):
    """Its form's fields, what it gives its script, and its text."""

    def __init__(self, answer):
        super().__init__()
        self.answer, self.fields, self.given, self.text = answer, {}, None, ""
        self.feed(answer.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "input" and "name" in attributes:
            self.fields[attributes["name"]] = attributes["value"]
        if "data-given" in attributes:
            self.given = json.loads(attributes["data-given"])

    def handle_data(self, data):
        self.text += data


class Platform:
    """One client of Open edX, with its own key."""

    def __init__(self, openedx, service, *, register=True, key="usual", **choices):
        from lti_consumer.models import Lti1p3Passport

        self.openedx, self.service = openedx, service
        self.passport = Lti1p3Passport(lti_1p3_tool_keyset_url=f"{service.url}/lti/jwks")
        self.use_key(key)
        api = f"{openedx.url}/api/lti_consumer/v1"
        self.details = {
            "name": "Open edX",
            "issuer": openedx.url,
            "client_id": self.passport.lti_1p3_client_id,
            "login_url": f"{api}/launch/",
            "token_url": f"{api}/token/{self.passport.passport_id}",
            "keys_url": f"{api}/public_keysets/{self.passport.passport_id}",
        } | choices
        if register:
            made = service.admin.post("/v1/platforms", json=self.details)
            assert made.status_code == 201, made.text
            self.path = f"/v1/platforms/{made.json()['id']}"

    def use_key(self, name, key_id=None):
        self.key = self.passport.lti_1p3_internal_private_key = private_key(name)
        self.passport.lti_1p3_internal_private_key_id = key_id or name
        self.passport.lti_1p3_internal_public_jwk = ""
        self.passport.save()

    def link(self, course=None):
        return Link(self, course or f"course-v1:edX+{uuid.uuid4().hex[:10]}+1")


class Link:
    """A place for linsep in one of the platform's courses, with a column in its gradebook."""

    def __init__(self, platform, course):
        from lti_consumer.models import LtiConfiguration
        from opaque_keys.edx.keys import CourseKey

        self.platform, self.course, self.tool = platform, course, platform.service.url
        self.config = LtiConfiguration.objects.create(
            location=CourseKey.from_string(course).make_usage_key("lti", uuid.uuid4().hex),
            version="lti_1p3",
            config_store="CONFIG_ON_DB",
            lti_1p3_passport=platform.passport,
            lti_1p3_oidc_url=f"{self.tool}/lti/login",
            lti_1p3_launch_url=f"{self.tool}/lti/launch",
            lti_advantage_deep_linking_launch_url=f"{self.tool}/lti/launch",
            lti_advantage_deep_linking_enabled=True,
            lti_advantage_enable_nrps=True,
        )

    def login_url(self, user, role="student", *, choosing=False, **about):
        from lti_consumer.api import get_lti_1p3_launch_start_url
        from lti_consumer.data import Lti1p3LaunchData

        launch = Lti1p3LaunchData(
            user_id=user,
            user_role=role,
            config_id=self.config.config_id,
            resource_link_id=str(self.config.location),
            context_id=self.course,
            context_title="Neural networks",
            **{"name": user.capitalize(), "email": f"{user}@example.edu"} | about,
        )
        chosen = self.config.ltidlcontentitem_set.first()
        return get_lti_1p3_launch_start_url(launch, choosing, chosen and chosen.id)

    def begin(self, *who, **about):
        return Launch(self, self.login_url(*who, **about))

    def open(self, *who, **about):
        """A client with the session of a launch that succeeds."""
        session = self.begin(*who, **about).session()
        entry = session.enter()
        assert entry.is_success, entry.text
        session.entry = entry.json()
        return session

    def connect(self, code=None):
        """An instructor's session."""
        session = self.begin("teacher", "instructor").session()
        assert session.enter().json()["course_id"] is None
        session.entry = session.enter(connect=True, code=code).json()
        return session

    def choose(self, assignment_id):
        session = self.open("teacher", "instructor", choosing=True)
        answer = session.post("/lti/choice", json={"assignment": assignment_id}).json()
        saved = _web.post(answer["url"], data={"JWT": answer["jwt"]})
        assert "successfully saved" in saved.text
        return answer["jwt"]

    def enrol(self, *users, **roles):
        people = {**dict.fromkeys(users, "student"), **roles}
        self.platform.openedx.members[self.course] = {
            user: {"id": user, "external_id": user, "roles": [role], "name": user.capitalize()}
            | {"email": f"{user}@example.edu"}
            for user, role in people.items()
        }

    def scores(self):
        """The platform's gradebook."""
        from lti_consumer.models import LtiAgsScore

        found = LtiAgsScore.objects.filter(line_item__lti_configuration=self.config)
        return {score.user_id: (score.score_given, score.score_maximum) for score in found}

    def expect(self, **scores):
        eventually(lambda: self.scores() == scores, 40)


class Launch:
    """A login, up to the form that the platform has the browser post."""

    def __init__(self, link, login_url):
        self.link, self.login = link, Page(_web.get(login_url))
        assert self.login.given, self.login.text
        self.form = Page(_web.get(self.login.given["onward"])).fields

    @property
    def claims(self):
        return jwt.decode(self.form["id_token"], options={"verify_signature": False})

    def changed(self, claims=(), key=None, algorithm="RS256"):
        """The form, with a token that is signed anew. A claim that is None is left out."""
        given = {n: value for n, value in (self.claims | dict(claims)).items() if value is not None}
        key = None if algorithm == "none" else _loaded(key or self.link.platform.key, algorithm)
        return self.form | {"id_token": jwt.encode(given, key, algorithm, {"kid": "usual"})}

    def post(self, form=None):
        return Page(_web.post(f"{self.link.tool}/lti/launch", data=form or self.form))

    def exchange(self, ticket, secret=None):
        proof = {"ticket": ticket, "secret": secret or self.login.given["secret"]}
        return _web.post(f"{self.link.tool}/lti/session", json=proof)

    def session(self, claims=None):
        page = self.post(claims and self.changed(claims))
        assert page.given, page.text
        return Session(self.link.tool, self.exchange(page.given["ticket"]).json()["token"])


@functools.cache
def _loaded(key, algorithm):
    return jwt.Key.load(key, algorithm)


class Session(httpx.Client):
    def __init__(self, url, token):
        headers = {"X-Launch-Token": token}
        super().__init__(base_url=url, headers=headers, timeout=90, trust_env=False, verify=False)

    def enter(self, **how):
        return self.post("/lti/entry", json=how)

    def me(self):
        return self.get("/session").json()


class Sheet:
    """An assignment of 3 points, linked from a platform's course."""

    def __init__(self, link, teacher=None, **rules):
        self.link, self.teacher = link, teacher or link.connect()
        self.document = {"title": "Sheet 1", "questions": [AND, NUMBER], **rules}
        made = self.teacher.post("/v1/assignments", json=self.document)
        assert made.status_code == 201, made.text
        self.id = made.json()["id"]
        self.path = f"/v1/assignments/{self.id}"
        self.home = f"/v1/courses/{made.json()['course_id']}"
        self.answer = link.choose(self.id)

    def submit(self, student, answers):
        """`student` is a session or a name."""
        is_named = isinstance(student, str)
        body = {"answers": answers} | ({"student": student} if is_named else {})
        sender = self.teacher if is_named else student
        sent = sender.post(f"{self.path}/submissions?wait=60", json=body)
        assert sent.is_success, sent.text
        return sent.json()

    def edit(self, **changes):
        self.document |= changes
        assert (answer := self.teacher.put(self.path, json=self.document)).is_success, answer.text

    def override(self, student, **how):
        body = {"student": f"{student}@example.edu", **how}
        assert (answer := self.teacher.put(f"{self.path}/overrides", json=body)).is_success, answer

    def progress(self):
        lines = self.teacher.get(f"{self.path}/platform-scores").json()["items"]
        return {line["student"].partition("@")[0]: line for line in lines}

    def states(self):
        return {student: line["state"] for student, line in self.progress().items()}

    def students(self):
        return {
            each["name"]: each for each in self.teacher.get(f"{self.home}/students").json()["items"]
        }
