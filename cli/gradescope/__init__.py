"""Packs `autograder.py` into the zip file that Gradescope takes."""

import io
import stat
import zipfile
from importlib.resources import files

_SETUP = """#!/usr/bin/env bash
set -e
command -v python3 > /dev/null || (apt-get update && apt-get install -y python3)
"""


def autograder_zip(service: dict[str, str]) -> bytes:
    """The settings go into the script itself, which Gradescope copies away from its neighbours."""
    client = (files("cli.gradescope") / "autograder.py").read_text()
    script = f"#!/usr/bin/env python3\n{client}\n\nmain({service!a})\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in {"setup.sh": _SETUP, "run_autograder": script}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | 0o755) << 16
            archive.writestr(entry, text)
    return packed.getvalue()
