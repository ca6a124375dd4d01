"""A breach of an alert rule: what it is called, and what the runs behind it show."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agentmart import queries
from agentmart.storage.sql import Connection, identifier, literal

# For each metric: how a value is written, and the measure by which a run is its best example.
METRICS = {
    "error_rate": ("{:.1%}", "event_ts"),
    "p95_latency": ("{:,.0f} ms", "latency_ms"),
    "window_cost": ("${:,.2f}", "cost_usd"),
    "window_tokens": ("{:,.0f} tokens", "coalesce(input_tokens, 0) + coalesce(output_tokens, 0)"),
    "daily_budget": ("${:,.2f}", "cost_usd"),
    "monthly_budget": ("${:,.2f}", "cost_usd"),
    "silent_minutes": ("{:,g} minutes", "event_ts"),
}
_FIGURES = ("observed", "threshold", "period_start")


@dataclass(frozen=True)
class Breach:
    rule: str
    metric: str
    scope: dict[str, str]  # The tenant_id, agent_id and dimensions that it is limited to.
    observed: float
    threshold: float
    since: datetime

    @classmethod
    def of(cls, alert: dict[str, Any]) -> "Breach":
        """From a row of `queries.current_alerts`."""
        scope = {name: value for name, value in labels(alert).items() if value and name not in ("rule", "metric")}
        return cls(alert["rule"], alert["metric"], scope, *(alert[name] for name in _FIGURES))

    @property
    def subject(self) -> str:
        dimensions = dict(self.scope)
        tenant, agent = dimensions.pop("tenant_id", "all tenants"), dimensions.pop("agent_id", "all agents")
        return f"{agent} of {tenant}" + "".join(f" with {name} {value}" for name, value in dimensions.items())

    @property
    def figures(self) -> str:
        form = METRICS[self.metric][0]
        if form.format(self.observed) == form.format(self.threshold) or 0 < self.threshold < 0.01:
            form = form.replace(".2f", ".6f").replace(".1%", ".3%")
        return f"{self.metric} is {form.format(self.observed)}, over the limit of {form.format(self.threshold)}"

    def __str__(self) -> str:
        return f"{self.rule}: {self.figures}, for {self.subject} since {self.since:%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Evidence:
    """Of the runs behind a breach. Each list has the commonest or the most telling first."""

    error_types: list[tuple[str, int]]
    failing_tools: list[tuple[str, int, int, str]]  # A name, its failed calls, all its calls, and its usual error.
    examples: list[tuple[int, str | None]]  # A run's id, and its trace's.


def labels(alert: dict[str, Any]) -> dict[str, str]:
    """What tells an alert from the others: its rule, metric, tenant, agent and dimensions."""
    return {name: value or "" for name, value in alert.items() if name not in _FIGURES}


def evidence(con: Connection, breach: Breach, until: datetime, most: int) -> Evidence:
    scope = "".join(f" and {identifier(name)} = {literal(value)}" for name, value in breach.scope.items())
    if breach.metric == "silent_minutes":  # The last runs before it.
        last = f"timestamp '{breach.since}' - to_microseconds(({breach.threshold} * 6e7)::bigint)"
        return Evidence([], [], queries.example_runs(con, f"event_ts = {last}{scope}", "run_id", most))
    windows, runs = queries.runs_between(con, breach.since, until, or_calling=breach.metric.startswith("window_"))
    tools = queries.failing_tools(con, windows, runs + scope, most)
    rank = METRICS[breach.metric][1]
    if breach.metric == "error_rate":
        rank = f"(not is_success, {queries.has_failed_call(windows, tools[0][0]) if tools else 'false'}, {rank})"
    errors = queries.error_types(con, runs + scope, most)
    return Evidence(errors, tools, queries.example_runs(con, runs + scope, rank, most))
