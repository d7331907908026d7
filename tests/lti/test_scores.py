"""Scores on their way to the platform's gradebook."""

import io
import json
import threading
import time
from datetime import UTC, datetime

import jwt

from core.grading.lti import DEEP_LINKING, GRADES_CLAIM
from tests.courses import AND, FUTURE, NUMBER, PAST, RIGHT
from tests.harness import eventually
from tests.lti.platforms import Platform, Sheet

CANVAS = "https://canvas.instructure.com/lti/submission"


def overhear(server, act=lambda score, start_response: None):
    """The scores that are posted from now on. `act` may answer in the platform's place."""
    posted = []

    def intercept(environ, start_response, library):
        if environ["PATH_INFO"].endswith("/scores"):
            body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
            environ["wsgi.input"] = io.BytesIO(body)
            posted.append(json.loads(body) | {"query": environ["QUERY_STRING"]})
            if answer := act(posted[-1], start_response):
                return answer
        return library(environ, start_response)

    server.intercept = intercept
    return posted


def test_each_change_of_a_standing_reaches_the_platform(platform):
    sheet = Sheet(link := platform.link())
    answer = jwt.decode(sheet.answer, options={"verify_signature": False})
    assert (answer["iss"], answer["aud"]) == (platform.details["client_id"], platform.openedx.url)
    assert answer[f"{DEEP_LINKING}content_items"][0]["lineItem"]["scoreMaximum"] == 3
    posted, ada = overhear(platform.openedx), link.open("ada")
    assert ada.entry["assignment_id"] == sheet.id

    work = sheet.submit(ada, {"and": RIGHT["and"], "n": 7920})
    link.expect(ada=(2, 3))
    sheet.submit(ada, {"n": 1})  # which changes nothing
    sheet.edit(questions=[AND, NUMBER | {"value": 7920, "points": 3}])
    link.expect(ada=(5, 5))
    sheet.override("ada", question="and", score=0.5)
    link.expect(ada=(3.5, 5))
    sheet.override("ada", excused=True)
    link.expect(ada=(None, None))
    eventually(lambda: sheet.states() == {"ada": "delivered"})

    assert [each.get("scoreGiven") for each in posted] == [2, 5, 3.5, None]
    assert [each[CANVAS]["new_submission"] for each in posted] == [True, False, False, False]
    [submitted_at] = {each["submission"]["submittedAt"] for each in posted}
    assert datetime.fromisoformat(submitted_at) == datetime.fromisoformat(work["submitted_at"])
    seconds = [int(datetime.fromisoformat(each["timestamp"]).timestamp()) for each in posted]
    assert seconds == sorted(set(seconds))


def test_scores_wait_for_a_platform_that_is_down_and_survive_a_crash(platform):
    sheet, server = Sheet(link := platform.link()), platform.openedx
    ada, bo = link.open("ada"), link.open("bo")
    server.stop()
    try:
        sheet.submit(ada, {"n": 7919})
        sheet.submit(bo, {"n": 7919})
        sheet.submit(ada, RIGHT)
        reason = eventually(lambda: sheet.progress()["ada"]["reason"])
        assert "cannot be reached" in reason and sheet.states()["ada"] == "pending"
        for sender in (senders := platform.service.children("webhooks")):
            sender.kill()
        assert senders
    finally:
        posted = overhear(server)
        server.start()
    link.expect(ada=(3, 3), bo=(1, 3))
    assert [each["scoreGiven"] for each in posted if each["userId"] == "ada"] == [3]


def test_a_slow_older_score_does_not_overwrite_a_newer_one(link):
    sheet, ada, let_go = Sheet(link), link.open("ada"), threading.Event()
    posted = overhear(link.platform.openedx, lambda *_: let_go.wait(8) and None)
    sheet.submit(ada, {"n": 7919})
    eventually(lambda: posted)
    sheet.submit(ada, RIGHT)
    sheet.teacher.post(f"{sheet.path}/platform-scores/retry")
    time.sleep(1.5)
    assert len(posted) == 1
    let_go.set()
    eventually(lambda: sheet.states() == {"ada": "delivered"})
    assert link.scores() == {"ada": (3, 3)}


def test_staff_see_a_refusal_in_the_platforms_words_and_try_again(link):
    def refuse(score, start_response):
        start_response("422 Unprocessable", [("Retry-After", "3000")])
        return [b"This assignment is still\0 unpublished"]

    sheet, ada = Sheet(link), link.open("ada")
    overhear(link.platform.openedx, refuse)
    sheet.submit(ada, RIGHT)
    line = eventually(lambda: (found := sheet.progress()["ada"])["reason"] and found)
    assert "422" in line["reason"] and "still unpublished" in line["reason"]
    assert datetime.fromisoformat(line["next_attempt_at"]).timestamp() > time.time() + 2900
    assert ada.get(f"{sheet.path}/platform-scores").status_code == 403
    link.platform.openedx.intercept = None
    assert sheet.teacher.post(f"{sheet.path}/platform-scores/retry").json() == {"scores": 1}
    link.expect(ada=(3, 3))


def test_withheld_scores_go_out_only_once_students_may_see_them(platform):
    sheet = Sheet(link := platform.link(), show_grades="withheld")
    posted, ada, bo = overhear(platform.openedx), link.open("ada"), link.open("bo")
    sheet.submit(ada, RIGHT)
    sheet.submit(bo, {"n": 7919})
    assert sheet.teacher.post(f"{sheet.path}/platform-scores/retry").json() == {"scores": 0}
    assert sheet.states() == {"ada": "withheld", "bo": "withheld"}

    extension = {"student": "bo@example.edu", "due": FUTURE}
    sheet.edit(due=FUTURE, show_grades="after_due")
    assert sheet.teacher.put(f"{sheet.path}/extensions", json=extension).is_success
    due = time.time() + 2
    sheet.edit(due=datetime.fromtimestamp(due, UTC).isoformat())
    link.expect(ada=(3, 3))
    assert [
        datetime.fromisoformat(each["timestamp"]).timestamp() > due - 0.002 for each in posted
    ] == [True]
    assert sheet.states()["bo"] == "withheld"

    # The score from before the regrade is never sent.
    sheet.edit(show_grades="immediately", questions=[AND, NUMBER | {"points": 2}])
    link.expect(ada=(4, 4), bo=(2, 4))
    assert [each["scoreGiven"] for each in posted if each["userId"] == "bo"] == [2]


def test_a_score_that_is_withheld_while_it_waits_stays_here(link):
    def busy(score, start_response):
        start_response("503 Busy", [("Retry-After", "3000")])
        return [b"busy"]

    sheet, ada = Sheet(link), link.open("ada")
    overhear(link.platform.openedx, busy)
    sheet.submit(ada, RIGHT)
    eventually(lambda: sheet.progress()["ada"]["reason"])
    sheet.edit(show_grades="withheld")
    line = sheet.progress()["ada"]
    assert (line["state"], line["next_attempt_at"]) == ("withheld", None)


def test_earlier_work_is_sent_once_its_column_and_account_are_known(platform):
    sheet = Sheet(link := platform.link(), due=PAST, late={"until": FUTURE, "penalty": 0.5})
    for name in ("ada", "bo", "cy", "dee"):
        sheet.submit(f"{name}@example.edu", RIGHT)
    assert set(sheet.states().values()) == {"no_account"}
    link.enrol("ada")
    sheet.teacher.post(f"{sheet.home}/class-list")
    assert sheet.states()["ada"] == "no_column"
    link.open("bo")
    link.expect(ada=(1.5, 3), bo=(1.5, 3))

    link.enrol("ada", "cy")
    sheet.teacher.post(f"{sheet.home}/class-list")
    twin = link.open("d", email=None).me()["student_id"]
    sheet.teacher.post(f"{sheet.home}/students/dee@example.edu/merge", json={"other": twin})
    sheet.teacher.put(f"{sheet.path}/extensions", json={"student": "bo@example.edu", "due": FUTURE})
    link.expect(ada=(1.5, 3), bo=(3, 3), cy=(1.5, 3), d=(1.5, 3))
    assert link.open("d", email=None).get(f"{sheet.path}/standing").json()["score"] == 1.5

    # The link is pointed at another assignment, which only one of them has answered.
    second = Sheet(link, sheet.teacher)
    second.submit(link.open("bo"), {"n": 7919})
    link.expect(**dict.fromkeys(("ada", "cy", "d"), (None, None)), bo=(1, 3))


def test_scores_go_to_the_platforms_own_addresses_only(link):
    sheet, server = Sheet(link), link.platform.openedx
    posted, launch = overhear(server), link.begin("ada")
    own = launch.claims[GRADES_CLAIM]["lineitem"]
    # The same server, under a name that is not registered.
    ada = launch.session({GRADES_CLAIM: {"lineitem": own.replace("localhost", "127.0.0.1")}})
    ada.enter()
    sheet.submit(ada, RIGHT)
    assert "not a registered address" in eventually(lambda: sheet.progress()["ada"]["reason"])
    assert posted == []

    link.begin("ada").session({GRADES_CLAIM: {"lineitem": f"{own}?type_id=7"}}).enter()
    link.expect(ada=(3, 3))
    assert [each["query"] for each in posted] == ["type_id=7"]

    choosing = link.begin("teacher", "instructor", choosing=True)
    name = f"{DEEP_LINKING}deep_linking_settings"
    elsewhere = choosing.claims[name] | {"deep_link_return_url": f"http://127.0.0.1:{server.port}"}
    assert "not a registered address" in choosing.post(choosing.changed({name: elsewhere})).text


def test_scores_go_on_after_either_side_replaces_its_key(openedx, local):
    sheet = Sheet(link := Platform(openedx, local).link())
    sheet.submit(ada := link.open("ada"), {"n": 7919})
    link.expect(ada=(1, 3))
    [before] = local.admin.get("/lti/jwks").json()["keys"]
    new_id = local.admin.post("/v1/lti-tool/replace-key").json()["key_id"]
    [after] = local.admin.get("/lti/jwks").json()["keys"]
    assert after["kid"] == new_id != before["kid"] and after["n"] != before["n"]
    assert set(after) == {"kty", "n", "e", "kid", "alg", "use"}
    link.platform.use_key("other")  # which voids the token that linsep holds
    sheet.submit(ada, RIGHT)
    link.expect(ada=(3, 3))
