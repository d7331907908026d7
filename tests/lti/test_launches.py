"""Login and launch: who gets in, as whom, and who is refused."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from api.app import create_app
from core.grading.lti import role_of
from linsep.settings import Settings
from tests.courses import RIGHT, Course
from tests.lti.platforms import CLAIM, Launch, Page, Platform, Sheet, private_key

VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2/"


def framers(answer):
    return answer.headers["Content-Security-Policy"].split("frame-ancestors ")[1].split(";")[0]


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        ("membership#Learner institution/person#Instructor system/person#Administrator", "student"),
        ("membership#Instructor", "instructor"),
        ("membership#Instructor membership/Instructor#TeachingAssistant", "assistant"),
        ("membership#Learner membership/Instructor#TeachingAssistant", "student"),
        ("membership/Learner#Instructor", "student"),
        ("membership#Mentor membership#ContentDeveloper", None),
        ("institution/person#Administrator", None),
    ],
)
def test_only_roles_in_the_course_count(roles, role):
    assert role_of(VOCABULARY + each for each in roles.split()) == role


def test_a_faulty_launch_is_refused_with_what_to_do(link):
    link.connect()
    launch, now = link.begin("ada"), int(time.time())
    client, other = link.platform.details["client_id"], link.begin("bo")
    link.platform.service.admin.put(
        link.platform.path, json=link.platform.details | {"deployment_ids": ["1"]}
    )
    header, _, signature = launch.form["id_token"].split(".")
    spliced = f"{header}.{other.form['id_token'].split('.')[1]}.{signature}"
    faults = [
        ("not signed with RS256", launch.changed(algorithm="none")),
        ("not signed with RS256", launch.changed(key="k" * 32, algorithm="HS256")),
        ("not signed with a key of", launch.changed(key=private_key("other"))),
        ("not signed with a key of", other.form | {"id_token": spliced}),
        ("has expired", launch.changed({"exp": now - 100})),
        ("has expired", launch.changed({"iat": now - 1000})),
        ("in the future", launch.changed({"iat": now + 1000})),
        ("when it was made", launch.changed({"exp": None})),
        ("when it was made", launch.changed({"exp": float("nan")})),
        ("No platform is registered", launch.changed({"iss": "https://lms.example"})),
        ("No platform is registered", launch.changed({"iss": "a\0b"})),
        ("No platform is registered", launch.changed({"aud": "<b>", "azp": None})),
        ("not addressed to linsep", launch.changed({"aud": "another tool"})),
        ("not addressed to linsep", launch.changed({"aud": [client, "b"], "azp": None})),
        ("deployment '2'", launch.changed({f"{CLAIM}deployment_id": "2"})),
        ("no nonce", launch.changed({"nonce": None})),
        ("does not answer a login", launch.changed({"nonce": "invented"})),
        ("does not answer a login", launch.form | {"state": other.form["state"]}),
        ("`version`", launch.changed({f"{CLAIM}version": "1.1"})),
        ("`message_type`", launch.changed({f"{CLAIM}message_type": "LtiStartProctoring"})),
        ("`sub`", launch.changed({"sub": None})),
        ("`sub`", launch.changed({"sub": "a\0"})),
        ("`context`", launch.changed({f"{CLAIM}context": None})),
        ("which link", launch.changed({f"{CLAIM}resource_link": None})),
        ("neither a student nor staff", launch.changed({f"{CLAIM}roles": []})),
        ("no launch that can be read", {"id_token": "é", "state": "x"}),
        ("did not sign you in: login_required", {"error": "login_required"}),
    ]
    for reason, form in faults:
        page = launch.post(form)
        assert page.answer.is_client_error and page.given is None, reason
        assert reason in page.text and "<b>" not in page.answer.text
        assert "link again" in page.text or "Ask your instructor" in page.text, reason
        assert link.platform.openedx.url in framers(page.answer).split()
    # None of those has used up the real launch.
    assert launch.session({"aud": [client, "b"], "name": "A\0\ud800da"}).enter().is_success


def test_a_nonce_is_used_once_across_processes(platform):
    service, launch = platform.service, platform.link().begin("ada")
    # This process is the second API.
    app = create_app(Settings(**service.settings))
    with ThreadPoolExecutor(8) as pool:
        there = [pool.submit(lambda: launch.post().answer) for _ in range(4)]
        here = [pool.submit(app.test_client().post, "/lti/launch", data=launch.form) for _ in there]
    answers = [each.result() for each in (*there, *here)]
    app.extensions["linsep"].database.engine.dispose()
    assert sorted(answer.status_code for answer in answers) == [200] + [403] * 7
    assert sum("has been used already" in answer.text for answer in answers) == 7


def test_a_session_needs_the_browser_that_began_and_ended_the_launch(link):
    link.connect()
    launch, other = link.begin("ada"), link.begin("bo")
    ticket, others_ticket = launch.post().given["ticket"], other.post().given["ticket"]
    assert launch.exchange(ticket, other.login.given["secret"]).status_code == 403
    assert launch.exchange(others_ticket).status_code == 403
    assert launch.exchange(ticket, launch.login.given["nonce"]).status_code == 403
    assert launch.exchange(ticket).is_success
    assert launch.exchange(ticket).status_code == 403
    assert "set-cookie" not in launch.login.answer.headers

    launch = link.begin("ada")
    session = launch.session()
    assert session.get("/v1/me").status_code == 401
    assert session.enter().is_success and session.me()["role"] == "student"
    session.delete("/lti/session")
    assert session.get("/v1/me").status_code == 401
    assert "has been used already" in launch.post().text


def test_only_a_registered_platform_may_frame_its_own_page(link, local):
    platform_id, origin = link.platform.path.rpartition("/")[2], link.platform.openedx.url
    assert framers(link.begin("ada").login.answer) == origin
    assert framers(local.admin.get("/embedded", params={"platform": platform_id})) == origin
    for path in ("/", "/static/index.html", "/docs", f"/?platform={platform_id}"):
        assert framers(local.admin.get(path)) == "'none'"
    assert local.admin.get("/embedded?platform=none").status_code == 404
    with httpx.Client(base_url=local.url, headers={"X-CSRF-Token": "x" * 16}) as browser:
        signed_in = browser.post("/session", json={"key": local.settings["admin_key"]})
        assert "SameSite=Strict" in signed_in.headers["Set-Cookie"]
        assert browser.get("/v1/me").is_success
        assert browser.get("/v1/me", headers={"X-Launch-Token": "none"}).status_code == 401


def test_a_login_may_be_posted_and_must_name_one_platform(link, local):
    Platform(link.platform.openedx, local)
    asked = dict(httpx.URL(link.login_url("ada")).params)
    onward = httpx.URL(Page(httpx.post(f"{local.url}/lti/login", data=asked)).given["onward"])
    assert onward.params["lti_message_hint"] == asked["lti_message_hint"]
    for changes in ({"client_id": ""}, {"iss": "https://lms.example"}, {"login_hint": ""}):
        assert httpx.post(f"{local.url}/lti/login", data=asked | changes).is_client_error


def test_a_platform_may_change_its_keys_or_be_down(link):
    platform, server = link.platform, link.platform.openedx
    link.connect()
    with_old_key = link.begin("bo")
    platform.use_key("other")
    link.open("ada")
    assert "not signed with a key of" in with_old_key.post().text
    fetches = len([path for path in server.requests if "keysets" in path])
    link.open("ada")
    assert len([path for path in server.requests if "keysets" in path]) == fetches

    known = link.begin("ada")
    platform.use_key("usual", key_id="other")
    unknown = link.begin("bo")
    server.stop()
    try:
        assert known.post().given
        page = unknown.post()
        assert page.answer.status_code == 503 and "again in a few minutes" in page.text
    finally:
        server.start()
    assert unknown.post().given


def test_students_join_the_roster_by_what_the_platform_vouches_for(platform):
    course, link = Course(platform.service), platform.link()
    course.set()
    course.enrol("Email,Student ID\nada@example.edu,1\nbo@example.edu,2\ncy@example.edu,3\n")
    course.submit(RIGHT, "ada@example.edu")
    assert "not connected" in link.begin("ada").session().enter(connect=True).text
    teacher = link.begin("teacher", "instructor").session()
    assert teacher.enter(connect=True, code="0" * 32).status_code == 422
    code = course.teacher.post(f"{course.home}/connection-codes").json()["code"]
    assert teacher.enter(connect=True, code=f" {code}").json()["course_id"] in course.home
    again = platform.link().begin("teacher", "instructor").session()
    assert again.enter(connect=True, code=code).status_code == 422

    def student(user, claims=None, **about):
        session = link.begin(user, **about).session(claims)
        assert session.enter().is_success
        return session.get(f"{course.path}/standing").json()

    assert student("ada", email="Ada@Example.edu")["score"] == 3
    assert student("ada", email="new@example.edu")["score"] == 3
    sis_id = {f"{CLAIM}lis": {"person_sourcedid": "3"}}
    strangers = [
        student("eve", email="ada@example.edu"),
        student("fay", {"email_verified": False}, email="bo@example.edu"),
        student("gus", email=None, name="bo@example.edu"),
        student("hal", sis_id, email=None),
    ]
    assert [each["student"].partition(" (")[0] for each in strangers] == [
        "Eve",
        "Fay",
        "bo@example.edu",
        "Hal",
    ]
    assert all(each["student"].endswith(")") and each["score"] is None for each in strangers)
    platform.service.admin.put(platform.path, json=platform.details | {"match_by": ["sis_id"]})
    assert student("cy", sis_id, email="bo@example.edu")["student"] == "cy@example.edu"

    given = course.teacher.post(f"{course.home}/student-keys", json={}).json()["items"]
    assert sum(each["key"] is not None for each in given) == len(strangers)
    course.teacher.patch(f"{course.home}/students/ada@example.edu", json={"status": "dropped"})
    assert "dropped" in link.begin("ada").session().enter().text


def test_each_launch_has_the_role_that_the_platform_gives_now(link):
    sheet = Sheet(link)
    as_staff = link.open("ada", "staff")
    assert as_staff.get(f"{sheet.path}/source").is_success
    session = link.begin("ada").session(
        {f"{CLAIM}roles": [f"{VOCABULARY}membership/Instructor#TeachingAssistant"]}
    )
    assert session.enter().is_success and session.me()["role"] == "assistant"
    assert link.open("ada", "Community TA").get(f"{sheet.path}/gradebook").status_code == 403
    assert as_staff.get("/v1/me").status_code == 401 and as_staff.enter().status_code == 409

    choosing = link.begin("bo", "staff", choosing=True)
    assert "Only staff" in choosing.post(choosing.changed({f"{CLAIM}roles": ["Learner"]})).text
    assert link.open("bo").post("/lti/choice", json={"assignment": sheet.id}).status_code == 403
    sheet.edit(draft=True)
    assert "not open yet" in link.begin("bo").session().enter().text


def test_no_launch_reaches_another_course_or_platform(platform):
    sheet = Sheet(platform.link())
    work = sheet.submit(sheet.link.open("ada"), RIGHT)
    rival = Platform(platform.openedx, platform.service, key="other")
    # The other platform uses the same ids for its course and its people.
    for link in (platform.link(), rival.link(sheet.link.course)):
        teacher, typed = link.connect(), {"custom_parameters": {"linsep_assignment": sheet.id}}
        assert "not in this course" in link.begin("ada", **typed).session().enter().text
        entry = link.open("teacher", "instructor", **typed).entry
        assert entry["assignment_id"] is None and "not in this course" in entry["remark"]
        for session in (teacher, link.open("ada")):
            for path in (sheet.path, sheet.home, f"/v1/submissions/{work['id']}"):
                assert session.get(path).status_code == 404
        choosing = link.open("teacher", "instructor", choosing=True)
        assert choosing.post("/lti/choice", json={"assignment": sheet.id}).status_code == 404
        assert link.scores() == {}
    launch = Launch(link, sheet.link.login_url("ada"))
    assert "not signed with a key of" in launch.post(launch.changed()).text

    ada, nameless = sheet.link.open("ada"), sheet.link.open("bo", email=None).me()["student_id"]
    code = sheet.teacher.post(f"{sheet.home}/connection-codes").json()["code"]
    [connection] = sheet.teacher.get(f"{sheet.home}/connections").json()["items"]
    assert sheet.teacher.delete(f"{sheet.home}/connections/{connection['id']}").is_success
    assert ada.get("/v1/me").status_code == 401
    sheet.link.connect(code)
    assert sheet.link.open("bo", email=None).me()["student_id"] == nameless
    assert platform.service.admin.delete(rival.path).is_success
    assert teacher.get("/v1/me").status_code == 401
    assert platform.service.admin.get(f"/v1/submissions/{work['id']}").is_success
