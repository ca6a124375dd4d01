"""The trace command."""

from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import click

from agentmart.cli.app import main, with_home
from agentmart.cli.output import say
from agentmart.home import Home
from agentmart.text import one_line

if TYPE_CHECKING:
    from agentmart.monitoring.trace import Step

_MOST_DEPTH, _MOST_ERROR = 30, 500


# A traced run's id is negative, and would pass for an option.
@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("id_", metavar="ID")
@click.option("--content", is_flag=True, help="Also show all that was sent, prompts included.")
@with_home
def trace(home: Home, id_: str, content: bool) -> None:
    """Show a trace as a tree, by its id or a run's: times, tokens, costs and the text of errors.

    \b
    Example:
      agentmart trace 4bf92f3577b34da6a3ce929d0e0e4736
    """
    from agentmart.monitoring.trace import find

    found = find(home, id_.strip(), content)
    start = found.roots[0].started_at
    say(one_line(f"trace {found.id or 'with no id'}" + (f", from {start:%Y-%m-%d %H:%M:%S} UTC" if start else "")))
    for run in found.runs:
        say(one_line(_describe_run(run)))
    lines = ["", f"{'start':>10} {'took':>10} {'in':>10} {'out':>8} {'cost':>11}"]
    for depth, step in found.walk():
        figures, indent = _figures(step, start), "  " * min(depth + 1, _MOST_DEPTH)
        lines.append(
            figures + indent + one_line(step.name + (f"  FAILED: {step.error_type}" if step.error_type else ""))
        )
        details = list(step.content)
        if step.error:
            is_whole = content or len(step.error) < _MOST_ERROR
            details.insert(0, ("error", step.error if is_whole else step.error[:_MOST_ERROR] + "..."))
        for name, text in details:
            lines.append(" " * len(figures) + indent + one_line(f"  | {name}: {text}"))
    say("\n".join(lines))


def _describe_run(run: dict[str, Any]) -> str:
    outcome = "succeeded" if run["is_success"] else f"failed with {run['error_type']}"
    cost = [_dollars(run["cost_usd"]), f"unpriced: {run['unpriced_reason']}" if run["is_unpriced"] else ""]
    return f"run {run['run_id']}: " + ", ".join(
        filter(None, [f"{run['agent_id']} of {run['tenant_id']}", outcome, *cost])
    )


def _figures(step: Step, start: datetime | None) -> str:
    offset = f"+{(step.started_at - start).total_seconds():,.3f}s" if step.started_at and start else ""
    took = "" if step.ms is None else f"{step.ms / 1000:,.3f}s"
    tokens_in, tokens_out = ("" if count is None else f"{count:,}" for count in step.tokens)
    return f"{offset:>10} {took:>10} {tokens_in:>10} {tokens_out:>8} {_dollars(step.cost):>11}"


def _dollars(amount: Decimal | None) -> str:
    return "" if amount is None else f"${amount:,.6f}"
