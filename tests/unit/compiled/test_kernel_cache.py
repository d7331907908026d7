"""The cache on disk, tried on a small `core` of its own, in a new process each time."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from core.compiled import decorators

FILES = {
    "__init__": "",
    "step": "STEP = 1\n",
    "unrelated": "",
    "adding": """from core.compiled.decorators import inlined
from core.step import STEP
@inlined
def add(number):
    return number + STEP
""",
    "counting": """from typing import NamedTuple
from core import (
    adding,
)
from core.compiled.decorators import kernel
class Start(NamedTuple):
    number: int
@kernel(allocates=False)
def count(start):
    return adding.add(start.number)
def run():
    print(count(Start(10)), "loaded" if count.stats.cache_hits else "compiled")
""",
}


def test_a_kernel_is_compiled_again_only_when_a_file_that_it_imports_changes(tmp_path):
    core = tmp_path / "core"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(decorators.__file__).parent, core / "compiled", ignore=skipped)
    for name, text in FILES.items():
        (core / f"{name}.py").write_text(text)

    def run_after(name, old, new):
        (core / f"{name}.py").write_text(FILES[name].replace(old, new))
        script = "from core.compiled.decorators import preload_compiler; preload_compiler()\n"
        script += "from core.counting import run; run()"
        env = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).split()

    assert run_after("step", "1", "1") == ["11", "compiled"]
    assert run_after("unrelated", "", "CHANGED = True") == ["11", "loaded"]
    assert run_after("adding", "+ STEP", "- STEP") == ["9", "compiled"]
    assert run_after("step", "1", "2") == ["8", "compiled"]
    # The old cache names a class that is now gone.
    assert run_after("counting", "Start", "First") == ["8", "compiled"]
