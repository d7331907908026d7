"""Parameters of which only one may be given, declared so that a form can offer the choice."""

from pydantic import ConfigDict


def alternatives(title: str, *groups: str) -> ConfigDict:
    """Each group names such a field, and then those that go only with it: `"weights threshold"`.

    This describes the rule in the JSON Schema. The model's own validator enforces it.
    """
    return ConfigDict(
        json_schema_extra={
            "x-alternatives": {"title": title, "groups": [[*group.split()] for group in groups]}
        }
    )
