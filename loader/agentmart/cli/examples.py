"""Commands that show the product at work: verify and demo."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from agentmart.cli.app import given_home, main, with_home
from agentmart.cli.output import progress_bar, say, show
from agentmart.home import Home

_SAMPLE_WINDOWS = """
select window_start, tenant_id, agent_name, total_traces as runs, success_rate, p50_latency_ms as p50_ms,
    p95_latency_ms as p95_ms, total_tokens as tokens, total_cost_usd as cost_usd, is_closed
from agent_performance_metrics order by all
"""
_DAY_BY_AGENT = """
select agent_name, sum(total_traces) as runs, round(sum(failed_traces) / runs, 3) as error_rate,
    sum(total_tokens) as tokens, round(sum(total_cost_usd), 2) as cost_usd, sum(unpriced_traces) as unpriced
from agent_performance_metrics where window_start >= ? group by all order by cost_usd desc
"""
_WORST_WINDOWS = """
select window_start, tenant_id, agent_name, total_traces as runs, round(error_rate, 2) as error_rate,
    round(p95_latency_ms) as p95_ms, round(total_cost_usd, 2) as cost_usd
from agent_performance_metrics where window_start >= ? order by failed_traces desc, window_start limit 5
"""


@main.command()
@click.option("--docs", type=click.Path(file_okay=False, path_type=Path), help="Write Data Docs to this folder.")
@with_home
def verify(home: Home, docs: Path | None) -> None:
    """Check the models on the documented sample, with Great Expectations, in a scratch home.

    \b
    Example:
      agentmart verify --docs verify-docs/
    """
    from agentmart.examples.verify import verify as run

    checks = run(home, docs)
    for check in checks:
        say(
            f"{'PASS' if check.success else 'FAIL'} {check.table}: {check.rows} rows, {check.expectations} expectations"
        )
        for difference in check.differences:
            say(f"  {difference}")
    if docs:
        say(f"Data Docs: {docs / 'index.html'}")
    if not all(check.success for check in checks):
        sys.exit(1)


@main.command()
@click.option("--home", type=click.Path(file_okay=False), help="A folder of the demo's own. Default: ./demo")
def demo(home: str | None) -> None:
    """Load the documented sample, then generated telemetry, in a home of its own, through to a report.

    \b
    Example:
      agentmart demo && agentmart status --home demo
    """
    from agentmart.examples import demo as telemetry
    from agentmart.examples import sample
    from agentmart.load import load
    from agentmart.publish import marts
    from agentmart.report import page

    place = Home.at(given_home(home) or "demo")

    def print_query(title: str, sql: str, *parameters: object) -> None:
        say(f"\n{title}\n")
        with marts.connect(place) as con:
            rows = con.execute(sql, parameters).fetchall()
            show([column[0] for column in con.description], rows)

    def load_inbox() -> None:
        with progress_bar() as on_progress:
            summary = load(place, on_progress=on_progress)
        say("\n  ".join([str(summary), *summary.details()]))

    telemetry.new_home(place)
    say("== The documented sample ==\n")
    sample.deliver(place)
    load_inbox()
    print_query("agent_tool_calls", sample.TOOL_CALLS_SQL)
    print_query("agent_performance_metrics", _SAMPLE_WINDOWS)

    say("\n== A generated day, and the same day a week before ==\n")
    end = datetime.now(UTC).replace(tzinfo=None, minute=0, second=0, microsecond=0)
    start = end - timedelta(days=1)
    telemetry.deliver(place, end)
    load_inbox()
    print_query("The day by agent", _DAY_BY_AGENT, start)
    print_query("Its worst windows: the incident", _WORST_WINDOWS, start)
    say(f"\nOpen {place.bi} read-only in a BI tool, or run `agentmart query --home {place.root} SQL`.")
    page.write(place, place.root / "report.html", since=f"{start}Z")
    say(f"Report: {place.root / 'report.html'}")
