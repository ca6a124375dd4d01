"""Commands that look after the data: export, backup and prices."""

from pathlib import Path

import click

from agentmart.cli.app import main, with_home
from agentmart.cli.output import say, show
from agentmart.home import Home


@main.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "form",
    type=click.Choice(["duckdb", "parquet", "csv"]),
    help="Default: what PATH ends in, else parquet for a folder, else duckdb.",
)
@with_home
def export(home: Home, path: Path, form: str | None) -> None:
    """Write the marts as one plain DuckDB file, or as a folder of Parquet or CSV files.

    \b
    Examples:
      agentmart export marts.duckdb
      agentmart export marts/ --format csv
    """
    from agentmart.publish.export import export as run

    names = run(home, path, form)
    say(f"Wrote {len(names)} tables to {path}.")


@main.command()
@click.argument("path", type=click.Path(path_type=Path))
@with_home
def backup(home: Home, path: Path) -> None:
    """Copy the warehouse, seeds and project to a new folder, which is itself a home.

    \b
    Example:
      agentmart backup /backups/agentmart-monday
    """
    from agentmart.maintenance.backup import backup as run

    run(home, path)
    say(f"Backed up to {path}.")


@main.group()
def prices() -> None:
    """Look after the list prices."""


@prices.command()
@click.option("--pin", is_flag=True, help="Also copy the list prices in use to seeds/dim_models.csv, as your own.")
@with_home
def sync(home: Home, pin: bool) -> None:
    """Take the installed catalogue's list prices for all history, offline. Your own rows never change.

    \b
    Examples:
      pip install --upgrade genai-prices && agentmart prices sync && agentmart load
      agentmart prices sync --pin
    """
    from agentmart.prices import listing
    from agentmart.prices.pin import pin as run

    version = listing.replace(home.require()).header["genai_prices"]
    say(f"The list prices are those of genai-prices {version}. The next load says what that reprices.")
    if not pin:
        return
    outcome = run(home)
    if outcome.added:
        columns = [column for column in outcome.added[0] if any(row[column] for row in outcome.added)]
        show(columns, ([row[column] or "" for column in columns] for row in outcome.added))
    say(f"Added {len(outcome.added)} rows to seeds/dim_models.csv.")
    for model, reason in outcome.skipped.items():
        say(f"Not added: {model}: {reason}.")
