"""The web page's files, at addresses that change with their content.

So a browser keeps them, and does not ask after each of some seventy modules on every visit.
"""

import functools
import hashlib
from pathlib import Path

from flask import Response, send_from_directory

FOLDER = Path(__file__).with_name("static")
KEPT_SECONDS = 365 * 86_400


@functools.cache
def version() -> str:
    digest = hashlib.sha256()
    for file in sorted(each for each in FOLDER.rglob("*") if each.is_file()):
        digest.update(f"{file.relative_to(FOLDER)}\0".encode() + file.read_bytes() + b"\0")
    return digest.hexdigest()[:12]


def index() -> Response:
    html = (FOLDER / "index.html").read_text().replace('"static/', f'"static-{version()}/')
    return Response(html, mimetype="text/html", headers={"Cache-Control": "no-cache"})


def file(asked_version: str, name: str) -> Response:
    """During an upgrade a process may be asked for another version, which must not be kept."""
    is_own = asked_version == version()
    return send_from_directory(FOLDER, name, max_age=KEPT_SECONDS if is_own else None)
