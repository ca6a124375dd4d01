"""The report command."""

from pathlib import Path

import click

from agentmart.cli.app import labels_of, main, where_option, with_home
from agentmart.cli.output import say
from agentmart.home import Home


@main.command()
@click.option("--since", metavar="TIME", help="A date or time in the reporting zone, or an age such as 24h or 7d.")
@click.option("--until", metavar="TIME", help="The same; it is excluded. Default: the last run.")
@click.option("--tenant", help="Show this tenant, and nothing of any other.")
@where_option
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), default="report.html", show_default=True
)
@with_home
def report(
    home: Home, since: str | None, until: str | None, tenant: str | None, where: tuple[str, ...], output: Path
) -> None:
    """Write one HTML page that opens offline. By default it covers the last week that has data.

    \b
    Examples:
      agentmart report --since 24h --where environment=production
      agentmart report --since 2026-10-01 --until 2026-11-01 --tenant acme -o acme.html
    """
    from agentmart.report import page

    page.write(home, output, since, until, labels_of(tenant, where))
    say(f"Wrote {output}")
