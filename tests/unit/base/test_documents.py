from decimal import Decimal

import pytest

from core.base.documents import read_document
from core.base.errors import Refusal


def test_yaml_and_json_give_the_same_exact_values():
    expected = {"rate": Decimal("0.10000000000000000001"), "rows": [[1, -2]], "on": True, "x": None}
    as_json = b'{"rate": 0.10000000000000000001, "rows": [[1, -2]], "on": true, "x": null}'
    as_yaml = b"rate: 0.10000000000000000001\nrows:\n- [+1, -2]\non: true\nx:\n"
    assert read_document(as_json) == read_document(as_yaml) == expected
    assert read_document(b"\xef\xbb\xbf" + as_json) == expected
    assert read_document(as_yaml.decode().encode("utf-16")) == expected


@pytest.mark.parametrize("word", ["0001", "no", "1:30", "2027-01-15", "1,882", "1/3", ".nan"])
def test_what_json_would_not_call_a_number_stays_text(word):
    assert read_document(f"1: {word}".encode()) == {"1": word}


@pytest.mark.parametrize(
    "data",
    [
        'größe: "0001"\nw: [1, 2]\nx:'.encode("cp1252"),
        '```yaml\r\ngröße: "0001"\r\nw: [1, 2]\r\nx:\r\n```\r\n'.encode(),
        '```json\n{"größe": "0001", "w": [1, 2], "x": null}\n```'.encode(),
        "\u200bgröße:\xa00001\nw:\n\xa0\xa0- 1\n\xa0\xa0- 2\nx:".encode(),
        "{“größe”: “0001”, ‘w’: [1, 2], x: }".encode(),
    ],
)
def test_text_as_it_is_saved_and_pasted_gives_the_same(data):
    assert read_document(data) == {"größe": "0001", "w": [1, 2], "x": None}


def test_aliases_repeat_and_merge():
    assert read_document(b"a: &x {p: 1, q: 2}\nb: {<<: *x, q: '3'}")["b"] == {"p": 1, "q": "3"}


def test_an_alias_is_as_deep_as_its_own_value():
    deep = b"[" * 90 + b"]" * 90
    document = read_document(b"a: [" + deep + b", &x [1]]\nb: " + deep.replace(b"[]", b"[*x]"))
    assert str(document["b"]) == "[" * 91 + "1" + "]" * 91


def _doubling_aliases(times):
    lines = [f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]" for i in range(times)]
    return "\n".join(["a0: &a0 word", *lines]).encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (_doubling_aliases(40), "aliases may repeat"),
        (_doubling_aliases(12), "aliases may repeat at most 20 times"),
        (b"a: &a " + b"[" * 90 + b"]" * 90 + b"\nb: " + b"[" * 11 + b"*a" + b"]" * 11, "may nest"),
        (b"[" * 201 + b"]" * 201, "may nest 200"),
        (b"a: &x [*x]", "no &x ends before"),
        (b"a: 1\na: 2", "line 2: 'a' is given twice"),
        (b"a: !!set {b}", "tags are not read"),
        (b"a: " + b"[" * 150, "may nest"),
        (b"[" * 100_000, "nest"),
        (b"a: 1\nb: [1, 2\nc: 3", "line 3"),
        (b"a: 1\n---\nb: 2", "one document"),
        (b"a: 1\nb: {n: 1,882}", "line 2: '882' stands alone"),
        (b"a: {n:4}", "space after each colon"),
        (b"a: 1\nb:2\nc: 3", "line 2 .* space after each colon"),
        (b"a:\n\tb: 1", "line 2 .* not tabs"),
        (b"prompt: Count: how many?", "holds a colon in quotes"),
        (b"a: {comparison: >}", "starts with a symbol in quotes"),
        (b'// mine\n{\n"a": 1}', "line 1 .* comment starts with #"),
        (b"{\\rtf1\\ansi a: 1}", "rich text"),
        (b"\x89PNG\0", "not a text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_document_is_refused_with_its_cause(data, cause):
    with pytest.raises(Refusal, match=cause):
        read_document(data)
