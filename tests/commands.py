"""The command line, run in the test's own process, which is much faster than starting it."""

from typer.testing import CliRunner

from cli.errors import explain
from cli.main import app


def invoke(*arguments, stdin=None, env=None):
    """A user's error is raised as the `CommandError` that the command would print."""
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, env=env)
    if result.exception and not isinstance(result.exception, SystemExit):
        raise explain(result.exception) or result.exception
    return result


def call(*arguments, **options):
    """The output of a command that succeeds."""
    result = invoke(*arguments, **options)
    assert result.exit_code == 0, result.output
    return result.stdout


def words(text):
    return [line.split() for line in text.splitlines()]


def environment_of(client):
    """Sends commands to the service of this HTTP client, with its key."""
    key = client.headers["Authorization"].split()[1]
    return {"LINSEP_URL": str(client.base_url), "LINSEP_KEY": key}
