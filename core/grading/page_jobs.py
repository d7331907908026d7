"""The jobs behind a sheet's editor and its typeset copy."""

from typing import Any

from core.base.context import Context, Inputs
from core.base.values import Output, Strict
from core.grading import editing
from core.jobs.kind import HiddenKind
from linsep import codec

SECONDS_PER_CHARACTER = 1e-5


class Texts(Strict):
    blocks: list[str]
    lines: list[str]


class Trees(Output):
    blocks: list[Any]
    lines: list[Any]


class Typeset(HiddenKind[Texts]):
    """Typesets Markdown."""

    name = "grade.typeset"
    params = Texts
    results = (Trees,)

    def cost(self, params: Texts, inputs: Inputs) -> float:
        return SECONDS_PER_CHARACTER * sum(map(len, (*params.blocks, *params.lines)))

    def run(self, params: Texts, context: Context) -> Trees:
        from core.grading.typesetting import typeset

        lines = [typeset(line, is_line=True) for line in params.lines]
        return Trees(blocks=list(map(typeset, params.blocks)), lines=lines)


class SheetText(Strict):
    text: str
    """A sheet, or a part of one, in JSON or YAML."""
    rules: dict[str, Any] = {}
    """More of its fields, such as `title` and `due`."""


class SheetParts(Output):
    rules: dict[str, Any]
    """The fields that are about time, attempts and feedback, with the title and description."""
    questions: str
    """All other fields, as YAML."""
    document: str
    """The whole, as the JSON text that `POST /v1/assignments` takes."""


class ReadSheet(HiddenKind[SheetText]):
    """Reads an assignment's text, and does not check it."""

    name = "grade.sheet"
    params = SheetText
    results = (SheetParts,)

    def cost(self, params: SheetText, inputs: Inputs) -> float:
        return SECONDS_PER_CHARACTER * len(params.text)

    def run(self, params: SheetText, context: Context) -> SheetParts:
        document = editing.read_sheet(params.text, params.rules)
        rules, questions = editing.split(document)
        return SheetParts(rules=rules, questions=questions, document=codec.dumps(document))


class WrittenSheet(Strict):
    document: str
    """As JSON."""


class SheetFile(Output):
    text: str


class WriteSheet(HiddenKind[WrittenSheet]):
    """Writes an assignment as YAML."""

    name = "grade.yaml"
    params = WrittenSheet
    results = (SheetFile,)

    def cost(self, params: WrittenSheet, inputs: Inputs) -> float:
        return SECONDS_PER_CHARACTER * len(params.document)

    def run(self, params: WrittenSheet, context: Context) -> SheetFile:
        return SheetFile(text=editing.as_yaml(codec.loads(params.document)))


TYPESET, READ_SHEET, WRITE_SHEET = Typeset(), ReadSheet(), WriteSheet()
