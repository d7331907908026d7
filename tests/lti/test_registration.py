"""Registering a platform, and linsep's own key."""

import asyncio
import json
import socket
import time

import httpx
import pytest

from linsep.settings import Settings
from store import upkeep
from store.database import Database
from store.lti import services, signing
from tests.courses import RIGHT
from tests.harness import ADMIN_KEY, linsep
from tests.lti.openedx import REGISTRATION_TOKEN
from tests.lti.platforms import Page, Platform, Sheet


def test_a_platform_registers_itself_once_by_a_link(openedx, local):
    platform = Platform(openedx, local, register=False)
    platform.passport.lti_1p3_tool_keyset_url = ""
    platform.passport.save()
    openedx.invited = platform.passport

    def invite(origin):
        body = {"name": "Invited", "origins": [origin]}
        return local.admin.post("/v1/platform-invitations", json=body).json()["url"]

    def visit(url, token=REGISTRATION_TOKEN):
        query = {"openid_configuration": f"{openedx.url}/configuration"}
        return Page(httpx.get(url, params=query | {"registration_token": token}))

    before = len(openedx.requests)
    assert "unknown, used" in visit(f"{local.url}/lti/register/guessed").text
    assert f"does not allow {openedx.url}" in visit(invite(local.url)).text
    assert len(openedx.requests) == before
    url = invite(f"{openedx.url}/any/page")
    assert "answered 401" in visit(url, "wrong").text
    assert "Invited is registered" in visit(url).text
    assert "unknown, used" in visit(url).text

    tool = openedx.registered[-1]
    assert tool["initiate_login_uri"] == f"{local.url}/lti/login"
    assert tool["redirect_uris"] == [f"{local.url}/lti/launch"]
    stored = local.admin.get("/v1/platforms").json()["items"][0]
    assert stored | platform.details | {"name": "Invited", "deployment_ids": ["1"]} == stored
    sheet = Sheet(link := platform.link())
    sheet.submit(link.open("ada"), RIGHT)
    link.expect(ada=(3, 3))


def test_details_are_checked_and_can_be_changed(openedx, local):
    details = Platform(openedx, local, register=False).details
    for field, value in (
        ("keys_url", "http://lms.example/keys"),
        ("token_url", "https://user@lms.example/"),
        ("login_url", "javascript:alert(1)"),
        ("origins", ["https://*.example"]),
        ("origins", ["https://a.example; script-src *"]),
    ):
        refused = local.admin.post("/v1/platforms", json=details | {field: value})
        assert refused.json()["errors"][0]["field"].startswith(field)

    def run(*words):
        done = linsep("platforms", *words, url=local.url, key=ADMIN_KEY)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    options = [f"--{name.replace('_', '-')}={value}" for name, value in details.items()][1:]
    made = run("add", details["name"], *options)
    assert local.admin.post("/v1/platforms", json=details).status_code == 409
    run("change", made, "--origin", "https://LMS.example:443/", "--match-by", "none")
    stored = local.admin.get(f"/v1/platforms/{made}").json()
    assert stored == stored | details | {"origins": ["https://lms.example"], "match_by": []}
    assert json.loads(run("tool", "--canvas"))["public_jwk_url"] == f"{local.url}/lti/jwks"
    local.admin.delete(f"/v1/platforms/{made}")


def test_the_signing_key_survives_a_backup(database, tmp_path):
    key = signing.public_key(database)
    upkeep.back_up(database, tmp_path / "backup.db")
    upkeep.restore(
        restored := Database(Settings(data_dir=tmp_path / "new")), tmp_path / "backup.db"
    )
    assert signing.public_key(restored) == key


def test_a_platform_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(services, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url, began = f"http://127.0.0.1:{silent.getsockname()[1]}/", time.monotonic()
        with pytest.raises(services.PlatformError, match="no answer within"):
            asyncio.run(services.request(lambda url: None, "GET", url))
    assert time.monotonic() - began < 5
