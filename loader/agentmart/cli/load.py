"""Commands that bring data in: init, load and watch."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import click

from agentmart.cli import logs
from agentmart.cli.app import main, on_first_signal, with_home
from agentmart.cli.output import note, progress_bar, say
from agentmart.home import STREAMS, Home


def _after_load_options(command: Callable[..., None]) -> Callable[..., None]:
    action = click.option(
        "--after-load",
        type=click.Choice(["keep", "archive", "delete"]),
        default="keep",
        envvar="AGENTMART_AFTER_LOAD",
        show_default=True,
        show_envvar=True,
        help="What to do with an inbox file once it is safely loaded.",
    )
    quiet = click.option(
        "--quiet-for",
        type=click.FloatRange(0),
        default=600,
        metavar="SECONDS",
        show_default=True,
        help="Archive or delete only files unchanged for this long.",
    )
    return action(quiet(command))


@main.command()
@with_home
def init(home: Home) -> None:
    """Make a home. Nothing that exists is overwritten.

    \b
    Example:
      agentmart init --home /srv/agentmart
    """
    from agentmart.load import initialize

    written = initialize(home)
    say(f"{home.root} is ready" + (f": wrote {', '.join(written)}." if written else ", and lacked nothing."))
    say(f"Put JSON files in {', '.join(f'inbox/{stream}/' for stream in STREAMS)}, then run `agentmart load`.")


@main.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--stream", type=click.Choice(STREAMS), help="Load PATHS as this stream, and not the inbox.")
@click.option("--strict", is_flag=True, help="Exit non-zero if any record is rejected.")
@_after_load_options
@with_home
def load(
    home: Home, paths: tuple[str, ...], stream: str | None, strict: bool, after_load: Any, quiet_for: float
) -> None:
    """Load what is new in the inbox, update the marts, and exit.

    \b
    Examples:
      agentmart load
      agentmart load --stream agent_runs old-logs/ extra.jsonl.gz
    """
    from agentmart.ingest.tidy import AfterLoad
    from agentmart.load import load as run

    with progress_bar() as on_progress:
        summary = run(home, stream, paths, AfterLoad(after_load, quiet_for), on_progress)
    note(summary)
    for line in summary.details():
        note(f"  {line}")
    for problem in summary.problems:
        note(f"Error: {problem}")
    if summary.problems or (strict and summary.records["rejected"]):
        sys.exit(1)


@main.command()
@click.option("--poll", is_flag=True, help="Scan the inbox every second, for mounts that send no file events.")
@click.option(
    "--interval",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Load on this schedule only.",
)
@click.option(
    "--max-delay",
    type=click.FloatRange(0),
    default=5,
    metavar="SECONDS",
    show_default=True,
    help="How long a few records may wait for more. After a quiet spell they load at once.",
)
@click.option("--otlp-port", type=click.IntRange(1, 65535), metavar="PORT", help="Receive traces and runs over HTTP.")
@click.option(
    "--otlp-host",
    default="localhost",
    show_default=True,
    help="The address to receive on. Any that other machines reach needs AGENTMART_OTLP_TOKEN.",
)
@click.option(
    "--prune-content-after",
    metavar="AGE",
    envvar="AGENTMART_PRUNE_CONTENT_AFTER",
    show_envvar=True,
    help="Keep running `prune --content` for this age, such as 30d.",
)
@click.option("--log-format", type=click.Choice(["plain", "json"]), default="plain", show_default=True)
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="PORT", help="Serve Prometheus metrics.")
@click.option("--metrics-host", default="127.0.0.1", show_default=True, help="The address to serve them on.")
@_after_load_options
@with_home
def watch(home: Home, log_format: str, metrics_port: int | None, metrics_host: str, **options: Any) -> None:
    """Keep loading as files arrive. The first signal finishes the cycle; a second stops at once.

    \b
    Examples:
      agentmart watch --otlp-port 4318
      agentmart watch --interval 60 --log-format json --metrics-port 9464
    """
    from agentmart.daemon.alerting import alerting
    from agentmart.daemon.loop import Daemon, Options
    from agentmart.ingest.tidy import AfterLoad
    from agentmart.receiver.process import receiving

    logs.configure(log_format)
    after_load = AfterLoad(options["after_load"], options["quiet_for"])
    age, delay = options["prune_content_after"], options["max_delay"]
    daemon = Daemon(home, Options(options["poll"], options["interval"], after_load, age, delay))

    on_first_signal(daemon.stop)
    with daemon.claim(), ExitStack() as stack:
        if metrics_port:
            from agentmart.daemon import metrics

            stack.enter_context(metrics.serve(home, daemon, metrics_host, metrics_port))
        stack.enter_context(alerting(home, daemon))
        if options["otlp_port"]:
            stack.enter_context(receiving(home, options["otlp_host"], options["otlp_port"]))
        daemon.run()
