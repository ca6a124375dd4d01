"""Commands that show a home's state: status, rejects and test-alert."""

import sys

import click

from agentmart.cli.app import format_option, main, with_home
from agentmart.cli.output import say, show, to_json
from agentmart.home import Home
from agentmart.monitoring.health import STALE_SECONDS


@main.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--check", is_flag=True, help="Exit 1 if loading, a test or an alert is failing, or data is stale.")
@click.option(
    "--stale-after", default=STALE_SECONDS, metavar="SECONDS", show_default=True, help="When a backlog is stale."
)
@with_home
def status(home: Home, as_json: bool, check: bool, stale_after: float) -> None:
    """Show freshness, backlog, record counts, and what needs attention.

    \b
    Example:
      agentmart status --check || echo "agentmart needs attention"
    """
    from agentmart.monitoring.status import status as read
    from agentmart.monitoring.summary import describe_counts

    state = read(home, stale_after)
    if as_json:
        say(to_json(state, indent=2))
    else:
        fresh, backlog = state["freshness"], state["backlog"]
        lines = [
            ("home", state["home"]),
            ("daemon", state["daemon"]),
            ("last event", fresh["last_event_at"] or "none"),
            (
                "last load",
                "{last_loaded_at} ({seconds_since_load:,.0f} s ago)".format(**fresh)
                if fresh["last_loaded_at"]
                else "none",
            ),
            ("backlog", "{files:,} files, {bytes:,} bytes".format(**backlog) if backlog["files"] else "none"),
            ("records", describe_counts(state["records"])),
            *(("pending", line) for line in state["pending"]),
            *(("attention", line) for line in state["attention"] or ["nothing"]),
        ]
        for label, text in lines:
            say(f"{label:<12}{text}")
    if check and not state["ok"]:
        sys.exit(1)


@main.command()
@click.option(
    "--limit",
    type=click.IntRange(0),
    help="Show the latest N. Default: 50 in a table, else all.",
    metavar="N",
)
@click.option("--retry", is_flag=True, help="First try again those set aside because a model failed on them.")
@format_option
@with_home
def rejects(home: Home, limit: int | None, retry: bool, form: str) -> None:
    """Show rejected records with their original text.

    \b
    Example:
      agentmart rejects --format json > rejects.json
    """
    from agentmart.monitoring.rejects import rejects as read
    from agentmart.queries import REJECT_COLUMNS

    rows = read(home, 50 if limit is None and form == "table" else limit, retry)
    if form != "table":
        show(REJECT_COLUMNS, rows, form)
        return
    for _, file, line, reason, _, text in rows:
        say(f"{file} line {line}: {reason}\n    {text[:2000]}{'...' * (len(text) > 2000)}")
    if not rows:
        say("No rejected records.")
    elif limit is None and len(rows) == 50:
        say("These are the latest 50. Use --limit for more.")


@main.command("test-alert")
def test_alert() -> None:
    """Send a test message to each Apprise URL in AGENTMART_NOTIFY_URLS.

    \b
    Example:
      AGENTMART_NOTIFY_URLS=slack://TokenA/TokenB/TokenC agentmart test-alert
    """
    from agentmart.alerts import delivery

    if not (targets := delivery.targets()):
        raise click.ClickException(f"{delivery.URLS} is not set.")
    message = delivery.Message("A test from agentmart", "Alerts will arrive here.", "info")
    failures = [target.send(message, "test") for target in targets]
    for target, failure in zip(targets, failures, strict=True):
        say(f"Not sent: {failure}." if failure else f"Sent to {target.name}.")
    sys.exit(any(failures))
