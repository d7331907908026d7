"""Open edX's LTI library as a server on this machine, with stand-ins for the rest of Open edX.

The library signs launches, grants tokens, and takes deep links and scores. It lists the members
that a test gives it. It has no dynamic registration, so those two views are written here.
"""

import functools
import json
import os
import threading
from html import escape
from types import SimpleNamespace
from wsgiref.simple_server import WSGIRequestHandler

import django
from django.conf import settings
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import include, path

MEMBERS_ON_A_PAGE = 2
REGISTRATION_TOKEN = "for-one-registration"
urlpatterns = []


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class OpenEdx:
    """It is at `localhost`, which to a browser is another site than linsep's 127.0.0.1."""

    def __init__(self, folder):
        self.port, self.members, self.requests, self.registered = 0, {}, [], []
        self.intercept = None
        """A WSGI application in front of the library. It gets that as a third argument."""
        self.start()
        self.url = f"http://localhost:{self.port}"
        self._configure(folder)

    def start(self):
        self._server = ThreadedWSGIServer(("127.0.0.1", self.port), Quiet)
        self._server.set_app(self._serve)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, environ, start_response):
        self.requests.append(environ["PATH_INFO"])
        if environ["PATH_INFO"].endswith("/memberships") and not environ["QUERY_STRING"]:
            environ["QUERY_STRING"] = f"limit={MEMBERS_ON_A_PAGE}"
        if intercept := self.intercept:
            return intercept(environ, start_response, self._library)
        return self._library(environ, start_response)

    def _configure(self, folder):
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs a loop in the tests' thread
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "openedx.db"}
        database["OPTIONS"] = {"init_command": "PRAGMA synchronous = OFF"}
        apps = ["django.contrib.auth", "django.contrib.contenttypes", "lti_consumer"]
        settings.configure(
            SECRET_KEY="for tests",
            ALLOWED_HOSTS=["localhost"],
            ROOT_URLCONF=__name__,
            LOGGING_CONFIG=None,
            INSTALLED_APPS=apps,
            MIGRATION_MODULES={app.rpartition(".")[2]: None for app in apps},
            MIDDLEWARE=[f"{__name__}.signed_in"],
            DATABASES={"default": database},
            TEMPLATES=[
                {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
            ],
            PLATFORM_NAME="Open edX",
            LMS_ROOT_URL=self.url,
            USAGE_ID_PATTERN=r"(?P<usage_id>[^/]+)",
        )
        django.setup()
        call_command("migrate", run_syncdb=True, verbosity=0)
        self._stand_in()
        urlpatterns[:] = [
            path("api/", include("lti_consumer.plugin.urls")),
            path("course", _course_page),
            path("configuration", self._describe),
            path("registrations", self._register),
        ]
        self._library = get_wsgi_application()

    def _stand_in(self):
        """For what the library asks of Open edX."""
        from lti_consumer.lti_1p3 import consumer
        from lti_consumer.plugin import compat, views

        # It would check its own private key anew on each request, which takes most of the time.
        consumer.PlatformKeyHandler = functools.cache(consumer.PlatformKeyHandler)
        block = SimpleNamespace(weight=100, display_name="linsep", has_score=False)
        compat.load_enough_xblock = compat.load_block_as_user = lambda location: block
        compat.user_has_studio_write_access = lambda user, course: True
        compat.merge_course_forum_roles = lambda course, members: members
        compat.get_course_members = lambda course: self.members[str(course)]
        views.get_lti_pii_sharing_state_for_course = lambda course: True
        views.LtiNrpsContextMembershipViewSet.attach_external_user_ids = lambda *_: None

    def _describe(self, request):
        api, passport = f"{self.url}/api/lti_consumer/v1", self.invited.passport_id
        return JsonResponse(
            {
                "issuer": self.url,
                "authorization_endpoint": f"{api}/launch/",
                "token_endpoint": f"{api}/token/{passport}",
                "jwks_uri": f"{api}/public_keysets/{passport}",
                "registration_endpoint": f"{self.url}/registrations",
            }
        )

    def _register(self, request):
        if request.headers.get("Authorization") != f"Bearer {REGISTRATION_TOKEN}":
            return JsonResponse({"error": "invalid_token"}, status=401)
        self.registered.append(tool := json.loads(request.body))
        self.invited.lti_1p3_tool_keyset_url = tool["jwks_uri"]
        self.invited.save()
        about = "https://purl.imsglobal.org/spec/lti-tool-configuration"
        made = {"client_id": self.invited.lti_1p3_client_id, about: {"deployment_id": 1}}
        return JsonResponse(tool | made)


def signed_in(respond):
    def middleware(request):
        from edx_django_utils.cache import RequestCache

        RequestCache.clear_all_namespaces()
        request.user = SimpleNamespace(is_active=False)
        return respond(request)

    return middleware


def _course_page(request):
    frame = f'<iframe title="Tool" width="1050" height="760" src="{escape(request.GET["tool"])}">'
    return HttpResponse(f"<!doctype html><title>Course</title>{frame}</iframe>")
