"""The command group, and what every command shares."""

import os
import signal
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from agentmart import __version__
from agentmart.cli import logs, output
from agentmart.errors import AgentmartError, explain
from agentmart.home import Home
from agentmart.text import plain

_HOME_HELP = "The home's folder. Default: AGENTMART_HOME, else the current folder."


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except Exception as error:
            if isinstance(error, AgentmartError | OSError) or "duckdb" in type(error).__module__:
                raise click.ClickException(plain(explain(error))) from None
            raise


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("--home", type=click.Path(file_okay=False), help=_HOME_HELP)
@click.version_option(__version__, prog_name="agentmart")
def main(home: str | None) -> None:
    """Cost and performance analytics for AI agents, with no servers to run.

    \b
    Examples:
      agentmart demo                    see it work on generated telemetry
      agentmart init                    make a home in this folder
      cp runs.jsonl inbox/agent_runs/
      agentmart load                    or: agentmart watch
      agentmart query "from agent_runs limit 5"
    """
    logs.configure()
    # NumPy's linear algebra is never used, and its threads would spin for a fifth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def given_home(path: str | None) -> str | None:
    """--home may come before the command's name or after it."""
    return path or click.get_current_context().find_root().params["home"]


def with_home(command: Callable[..., None]) -> Callable[..., None]:
    @click.option("--home", type=click.Path(file_okay=False), help=_HOME_HELP)
    @wraps(command)
    def wrapper(home: str | None, **options: Any) -> None:
        command(Home.at(given_home(home)), **options)

    return wrapper


format_option = click.option("--format", "form", type=click.Choice(output.FORMATS), default="table", show_default=True)
where_option = click.option("--where", multiple=True, metavar="NAME=VALUE", help="A dimension's value. All must match.")


def labels_of(tenant: str | None, where: tuple[str, ...]) -> dict[str, str]:
    """The values of --tenant and --where, by their columns' names in lower case."""
    labels = {} if tenant is None else {"tenant_id": tenant}
    for name, _, value in (map(str.strip, pair.partition("=")) for pair in where):
        if not (name and value) or labels.setdefault(name.lower(), value) != value:
            raise click.UsageError("--where takes NAME=VALUE, and each name only once.")
    return labels


def on_first_signal(finish: Callable[[], None]) -> None:
    """The first SIGTERM or Ctrl-C calls `finish`. A second stops the process at once."""

    def handle_with(handler: Any) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, handler)

    def first(*_: object) -> None:
        handle_with(signal.SIG_DFL)
        finish()

    handle_with(first)
