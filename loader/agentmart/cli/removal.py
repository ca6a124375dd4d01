"""Commands that remove data: prune and forget."""

from datetime import date
from typing import TYPE_CHECKING

import click

from agentmart.cli.app import labels_of, main, where_option, with_home
from agentmart.cli.output import say
from agentmart.home import Home
from agentmart.text import one_line, plural

if TYPE_CHECKING:
    from agentmart.maintenance.removal import Removed

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only say how much would go.")


@main.command()
@click.option(
    "--before",
    required=True,
    metavar="DATE",
    help="The first day to keep, in the reporting time zone. With --content, also `now` or an age such as 30d.",
)
@click.option("--content", is_flag=True, help="Remove only prompts and all else that no figure needs.")
@_dry_run_option
@with_home
def prune(home: Home, before: str, content: bool, dry_run: bool) -> None:
    """Remove old records, or only their content, for good, and give the space back.

    \b
    Examples:
      agentmart prune --content --before 30d
      agentmart prune --before 2026-01-01 --dry-run
    """
    from agentmart.maintenance import retention

    verb = "Would remove" if dry_run else "Removed"
    if content:
        removed = retention.prune_content(home, before, dry_run)
        _report(f"{verb} the content of {plural(removed.records, 'record')}. Their figures stay.", removed)
        return
    try:
        day = date.fromisoformat(before)
    except ValueError:
        raise click.UsageError("Without --content, costs go too, so --before must be a date: YYYY-MM-DD.") from None
    removed = retention.prune(home, day, dry_run)
    _report(f"{verb} {plural(removed.records, 'record')} from before {day}.", removed)


@main.command()
@click.argument("path", type=click.Path(), required=False)
@click.option("--tenant", metavar="ID", help="Erase this tenant.")
@where_option
@_dry_run_option
@with_home
def forget(home: Home, path: str | None, tenant: str | None, where: tuple[str, ...], dry_run: bool) -> None:
    """Erase a customer's records and spans, or those that a file or a folder holds, even if a copy holds them too.

    What waits in the inbox is loaded first, also with --dry-run.

    \b
    Examples:
      agentmart forget --tenant acme --dry-run
      agentmart forget --where user_id=u-1042
      agentmart forget inbox/agent_runs/staging-by-mistake.jsonl
    """
    from agentmart.maintenance import erasure

    if bool(labels := labels_of(tenant, where)) == bool(path):
        raise click.UsageError("Name either a PATH, or a customer with --tenant or --where.")
    verb = "Would forget" if dry_run else "Forgot"
    if path:
        removed = erasure.forget(home, path, dry_run)
        again = "A file left in the inbox is loaded again only if you touch or edit it."
        _report(f"{verb} {plural(removed.records, 'record')}. {again}", removed)
    else:
        removed = erasure.forget_customer(home, labels, dry_run)
        _report(f"{verb} {plural(removed.records, 'record')} and {plural(removed.spans, 'span')}.", removed)


def _report(outcome: str, removed: Removed) -> None:
    say("\n".join([outcome, *removed.notes]))
    if removed.holders:
        say("These files still hold such data. They do not bring it back, and are yours to delete:")
        say("\n".join(f"  {one_line(name)}" for name in removed.holders))
