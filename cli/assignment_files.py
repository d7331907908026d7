"""An assignment's file, with the data files that it names."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from core.base.errors import Refusal

if TYPE_CHECKING:
    from core.grading.local import LocalAssignment

Student = Annotated[str | None, typer.Option(help="Whose variant.")]
Seed = Annotated[str | None, typer.Option(envvar="LINSEP_SEED", help="In place of the file's.")]


def read_assignment(file: Path, upload: Callable[[Path], str]) -> dict[str, Any]:
    """A `dataset` or `test` of the form `{file: PATH}` becomes the id that `upload` gives."""
    from core.base.documents import read_document

    upload = functools.cache(upload)

    def resolved(value: Any, name: str = "") -> Any:
        if isinstance(value, list):
            return list(map(resolved, value))
        if not isinstance(value, dict):
            return value
        if name in ("dataset", "test") and value.keys() == {"file"}:
            return upload(file.parent / str(value["file"]))
        return {field: resolved(part, field) for field, part in value.items()}

    try:
        written = read_document(file.read_bytes())
    except Refusal as refusal:
        raise Refusal(refusal.message, str(file)) from None
    if not isinstance(written, dict) or written.keys().isdisjoint({"title", "questions"}):
        raise Refusal("is no assignment, which has a `title` and `questions`", str(file))
    return dict(resolved(written))


def open_here(file: Path, seed: str | None) -> "LocalAssignment":
    from cli.settings import read_settings
    from core.grading.local import LocalAssignment
    from core.jobs.local import MemoryContext

    context = MemoryContext(read_settings().limits)

    def keep(data: Path) -> str:
        from core.data.files.options import ReadOptions
        from core.data.files.reader import read_dataset

        dataset, _ = read_dataset(data.read_bytes(), ReadOptions(), context.limits)
        name = f"file{len(context.artifacts)}"
        context.artifacts["dataset", name] = dataset.to_artifact()
        return name

    return LocalAssignment(read_assignment(file, keep) | ({"seed": seed} if seed else {}), context)
