"""`linsep platforms`."""

from typing import Annotated, Any

import typer

from cli import output
from cli.commands.courses import Course, open_course
from cli.commands.resources import commands_for
from cli.connection import connect, path_of
from cli.options import AsJson, Id, KeyDir, Url
from linsep import codec

app = commands_for(
    "platforms",
    "Connect Canvas, Moodle or another learning platform by LTI 1.3.",
    ("id", "name", "issuer", "client_id"),
)
Origins = Annotated[
    list[str] | None,
    typer.Option("--origin", help="A further address of the platform. Repeat it for several."),
]
Deployments = Annotated[
    list[str] | None,
    typer.Option("--deployment-id", help="Repeat it for several.", show_default="any"),
]
MatchBy = Annotated[
    list[str] | None,
    typer.Option(
        help="What joins a student to a roster's entry: email, sis_id or none. Repeat it for both.",
        show_default="email",
    ),
]
Audience = Annotated[
    str | None, typer.Option(help="Of requests for a token.", show_default="the token URL")
]
LoginUrl = Annotated[str, typer.Option(help="The platform's authorization endpoint.")]
KeysUrl = Annotated[str, typer.Option(help="The platform's public key set.")]


def _given(match_by: list[str] | None, **fields: Any) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value}
    return given | ({"match_by": [each for each in match_by if each != "none"]} if match_by else {})


@app.command()
def invite(
    name: str,
    origins: Annotated[list[str], typer.Argument(help="Each address of the platform.")],
    match_by: MatchBy = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Print a link by which one platform registers itself, within a week."""
    body = _given(match_by, name=name, origins=origins)
    print(connect(url, data_dir).request("POST", "/v1/platform-invitations", json=body)["url"])


@app.command()
def add(
    name: str,
    issuer: Annotated[str, typer.Option()],
    client_id: Annotated[str, typer.Option()],
    login_url: LoginUrl,
    token_url: Annotated[str, typer.Option()],
    keys_url: KeysUrl,
    deployment_ids: Deployments = None,
    origins: Origins = None,
    match_by: MatchBy = None,
    audience: Audience = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Register a platform by its details, and print its id."""
    body = _given(
        match_by,
        name=name,
        issuer=issuer,
        client_id=client_id,
        login_url=login_url,
        token_url=token_url,
        keys_url=keys_url,
        deployment_ids=deployment_ids,
        origins=origins,
        audience=audience,
    )
    print(connect(url, data_dir).request("POST", "/v1/platforms", json=body)["id"])


@app.command()
def change(
    item: Id,
    name: str | None = None,
    issuer: str | None = None,
    client_id: str | None = None,
    login_url: str | None = None,
    token_url: str | None = None,
    keys_url: str | None = None,
    deployment_ids: Deployments = None,
    origins: Origins = None,
    match_by: MatchBy = None,
    audience: Audience = None,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Change a platform's details. A list that you give replaces the one that it had."""
    client, path = connect(url, data_dir), path_of("platforms", item)
    body = client.request("GET", path)
    del body["id"], body["created_at"]
    body |= _given(
        match_by,
        name=name,
        issuer=issuer,
        client_id=client_id,
        login_url=login_url,
        token_url=token_url,
        keys_url=keys_url,
        deployment_ids=deployment_ids,
        origins=origins,
        audience=audience,
    )
    client.request("PUT", path, json=body)


@app.command()
def tool(
    canvas: Annotated[
        bool, typer.Option("--canvas", help="Print the JSON of a Canvas developer key.")
    ] = False,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Show the addresses that a platform needs. Run it with linsep's public --url."""
    described = connect(url, data_dir).request("GET", "/v1/lti-tool")
    for_canvas = described.pop("canvas")
    if canvas:
        print(codec.dumps(for_canvas, indent=2))
    else:
        output.show(described, as_json)


@app.command()
def replace_key(url: Url = None, data_dir: KeyDir = None) -> None:
    """Replace the key with which linsep signs, and print the new one's id."""
    print(connect(url, data_dir).request("POST", "/v1/lti-tool/replace-key")["key_id"])


@app.command()
def code(course: Course = None, url: Url = None, data_dir: KeyDir = None) -> None:
    """Print a code that connects a platform's course to yours, once and within a week."""
    client, path = open_course(course, url, data_dir)
    print(client.request("POST", f"{path}/connection-codes")["code"])


@app.command()
def class_list(
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Drop those whom the platform does not list.")
    ] = False,
    course: Course = None,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """Enrol the students whom the platform lists for your course."""
    client, path = open_course(course, url, data_dir)
    done = client.request("POST", f"{path}/class-list", query={"drop_missing": drop_missing})
    for note in () if as_json else done.pop("notes"):
        output.note(note)
    output.show(done, as_json)


@app.command()
def scores(
    assignment: str,
    everyone: Annotated[bool, typer.Option("--all", help="Those that have arrived too.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="First try them again.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    data_dir: KeyDir = None,
) -> None:
    """List an assignment's scores that have not reached the platform, and why."""
    client, path = connect(url, data_dir), f"{path_of('assignments', assignment)}/platform-scores"
    if retry:
        client.request("POST", f"{path}/retry")
    found = client.request("GET", path, query={"undelivered": not everyone})["items"]
    output.table(found, ("student", "score", "state", "next_attempt_at", "reason"), as_json)
