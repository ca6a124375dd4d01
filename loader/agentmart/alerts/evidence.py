"""What the runs behind a breach show. Each list has the commonest or the most telling first."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from agentmart import queries
from agentmart.alerts.breaches import Breach
from agentmart.storage.sql import Connection, literal, scalar

# The measure by which a run is the best example of a metric, if not its cost.
_RANKS = {"p95_latency": "latency_ms", "window_tokens": "coalesce(input_tokens, 0) + coalesce(output_tokens, 0)"}


@dataclass
class Evidence:
    examples: list[tuple[str]]  # What to give `agentmart trace`.
    error_types: list[tuple[str, int]] = field(default_factory=list)
    failing_tools: list[tuple[str, int, int, str]] = field(default_factory=list)  # Failed calls, all, the usual error.
    slow_tools: list[tuple[str, int, float]] = field(default_factory=list)  # Calls, and their mean time.


def gather(con: Connection, breach: Breach, until: datetime, most: int) -> Evidence:
    of_runs, of_tools = queries.conditions(breach.scope)
    if breach.metric == "silent_minutes":  # The last runs before it.
        last = f"timestamp '{breach.since}' - to_microseconds(({breach.threshold} * 6e7)::bigint)"
        return Evidence(_examples(con, f"event_ts = {last} and {of_runs}", "run_id", most))
    within = _runs_of(con, breach, until)
    runs, tools = f"{within} and {of_runs}", f"from agent_tool_calls where {within} and {of_tools}"
    found, rank = Evidence([]), _RANKS.get(breach.metric, "cost_usd")
    if not breach.metric.endswith("_budget"):  # A whole day's or month's errors explain nothing.
        failed = f"from agent_runs where {runs} and not is_success"
        found.error_types = con.execute(
            f"select error_type, count(*) {failed} group by 1 order by 2 desc, 1 limit {most}"
        ).fetchall()
        found.failing_tools = con.execute(
            f"select tool_name, count(*) filter (is_error) as failures, count(*), mode(error_type) {tools} "
            f"group by 1 having failures > 0 "
            f"order by count(*) filter (is_error and run_id in (select run_id {failed})) desc, "
            f"failures / count(*) desc, 1 limit {most}"
        ).fetchall()
    if breach.metric == "p95_latency":
        found.slow_tools = con.execute(
            f"select tool_name, count(*), avg(tool_ms) {tools} and tool_ms is not null "
            f"group by 1 order by sum(tool_ms) desc, 1 limit {most}"
        ).fetchall()
    if breach.metric == "error_rate":
        tool = literal(found.failing_tools[0][0] if found.failing_tools else None)
        runs += " and not is_success"
        rank = f"(run_id in (select run_id {tools} and is_error and tool_name = {tool}), event_ts)"
    found.examples = _examples(con, runs, rank, most)
    return found


def _runs_of(con: Connection, breach: Breach, until: datetime) -> str:
    """A condition for the runs that began in the breach. For spend in a window, also those that made a call in it."""
    began = f"window_start >= '{breach.since}' and window_start < '{until}'"
    calls = f"from model_calls where {began.replace('window_start', 'event_ts')} and window_start < '{breach.since}'"
    if not (first := breach.metric.startswith("window_") and scalar(con, f"select min(window_start) {calls}")):
        return began
    return f"window_start >= '{first}' and ({began} or run_id in (select run_id {calls}))"


def _examples(con: Connection, runs: str, rank: str, most: int) -> list[tuple[str]]:
    """They may be pasted into a shell, so a trace's id that is not plain gives way to the run's."""
    rows = con.execute(
        f"select run_id, trace_id from agent_runs where {runs} order by {rank} desc nulls last, run_id limit {most}"
    ).fetchall()
    ids = (trace if re.fullmatch(r"\w[\w.:-]{0,99}", trace or "") else str(run) for run, trace in rows)
    return [(id_,) for id_ in dict.fromkeys(ids)]
