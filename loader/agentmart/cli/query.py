"""The query command."""

from itertools import chain

import click

from agentmart.cli.app import format_option, main, with_home
from agentmart.cli.output import show
from agentmart.home import Home


@main.command()
@click.argument("sql")
@format_option
@with_home
def query(home: Home, sql: str, form: str) -> None:
    """Run SQL on the marts, read-only.

    \b
    Examples:
      agentmart query "show tables"
      agentmart query "select agent_id, sum(cost_usd) from agent_runs group by all" --format csv
    """
    from agentmart.publish import marts

    if not sql.strip():
        raise click.UsageError("SQL is empty.")
    with marts.connect(home) as con:
        con.execute(sql)
        columns = [column[0] for column in con.description or ()]
        first = con.fetchmany(10_000)  # An error should come before any output.
        show(columns, chain(first, chain.from_iterable(iter(lambda: con.fetchmany(10_000), []))), form)
