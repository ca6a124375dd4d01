"""The period's incidents: unbroken breaches of a rule, and outages that no rule caught. Each comes with its causes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

from agentmart import queries, times
from agentmart.alerts import evidence
from agentmart.alerts.breaches import Breach
from agentmart.report.scope import Scope
from agentmart.report.views import Row, Views, short
from agentmart.storage.sql import identifier, literal, records

MOST_LISTED, MOST_EXPLAINED = 500, 25
# An outage: windows in which at least this share of an agent's runs failed, with at least this many failures in all.
OUTAGE_RATE, OUTAGE_FAILURES = 0.5, 5
_OUTAGE_GAP = timedelta(minutes=30)  # With no runs at all.


@dataclass
class Incident:
    breach: Breach  # With its worst value.
    until: datetime
    is_by_rule: bool = True


def find(scope: Scope, views: Views) -> list[Row]:
    """The latest first, but those that are about failures or silence before those about spend."""
    by_rule = _of_rules(scope, views)
    found = by_rule + _outages(scope, views, [each for each in by_rule if each.breach.metric == "error_rate"])
    found.sort(
        key=lambda each: (not each.breach.metric.endswith("_budget"), each.breach.since, repr(each)), reverse=True
    )
    return [_describe(scope, views, each, place < MOST_EXPLAINED) for place, each in enumerate(found[:MOST_LISTED])]


def _of_rules(scope: Scope, views: Views) -> list[Incident]:
    labels = ["tenant_id", "agent_id", *scope.dimensions]
    mine, _ = queries.conditions(scope.labels)
    silences = (
        "select *, 'silent_minutes' as metric, silent_from as period_start, $3 as period_end, "
        "epoch($3 - last_run_at) / 60 as observed from alert_deadlines where silent_from < $3"
    )
    rows = f"from (from alerts union all by name {silences}) where {mine}"
    if scope.labels:
        rows += f" union all by name {_shared_breaches(scope)}"
    key = ", ".join(["rule_id", "rule", "metric", "threshold", *map(identifier, labels)])
    alerts = records(
        scope.con,
        f"select {key}, period_start, period_end, observed from ({rows}) "
        f"where period_end > $1 and period_start < $2 order by {key}, period_start",
        *(views.period.since, views.period.until, times.now()),
    )
    found = []
    for _, some in groupby(alerts, lambda row: [row[name] for name in ("rule_id", *labels)]):
        last = None
        for row in some:
            # As for messages, one good window does not end an incident.
            if last and row["period_start"] <= last.until + views.period.window and row["metric"] != "silent_minutes":
                last.breach.observed, last.until = max(last.breach.observed, row["observed"]), row["period_end"]
                continue
            limits = {name: row[name] for name in labels if row[name] is not None} | scope.labels
            breach = Breach(row["rule"], row["metric"], limits, row["observed"], row["threshold"], row["period_start"])
            found.append(last := Incident(breach, row["period_end"]))
    return found


def _shared_breaches(scope: Scope) -> str:
    """Breaches of wider rules in which the report's own runs were over the limit too, with their own value."""
    fits = [
        f"coalesce(alerts.{identifier(name)} = {literal(scope.labels[name])}, true)"
        if name in scope.labels
        else f"alerts.{identifier(name)} is null"
        for name in scope.dimensions + ["tenant_id"] * ("tenant_id" in scope.labels)
    ]
    is_wider = " or ".join(f"alerts.{identifier(name)} is null" for name in scope.labels)
    columns = ", ".join(f"alerts.{identifier(name)}" for name in ("tenant_id", "agent_id", *scope.dimensions))
    key = f"rule_id, rule, metric, threshold, period_start, period_end, {columns}"
    return f"""
        select *, if(metric = 'error_rate', error_rate, p95_latency_ms) as observed
        from (
            select {key}, {scope.settings["run_metrics_sql"]}
            from runs join alerts on period_start = window_start
                and coalesce(alerts.agent_id = runs.agent_id, true)
                and coalesce(alerts.tenant_id = runs.tenant_id, true)
            where metric in ('error_rate', 'p95_latency') and ({is_wider}) and {" and ".join(fits)}
                and period_end > $1 and period_start < $2
            group by {key}
        )
        where observed > threshold
    """


def _outages(scope: Scope, views: Views, caught: list[Incident]) -> list[Incident]:
    """Of each agent for each tenant, but for those that are wholly `caught`. One that hit several tenants is one."""
    rows = scope.con.execute(
        f"""
        with marked as (
            select *, failed_traces >= total_traces * {OUTAGE_RATE} as is_bad,
                coalesce(window_start - lag(window_start) over agent > $gap, true) or not is_bad as is_break
            from windows where {views.period.sql}
            window agent as (partition by tenant_id, agent_id order by window_start)
        ),
        numbered as (
            select *, sum(is_break::int) over (partition by tenant_id, agent_id order by window_start) as stretch
            from marked
        )
        select agent_id, min(window_start), max(window_start), tenant_id, max(error_rate) from numbered where is_bad
        group by agent_id, tenant_id, stretch having sum(failed_traces) >= {OUTAGE_FAILURES} order by all
        """,
        {"gap": _OUTAGE_GAP + views.period.window},
    ).fetchall()
    found, slack = list[Incident](), views.period.window
    for agent, since, last_window, tenant, rate in rows:
        limits, until = {"agent_id": agent, "tenant_id": tenant} | scope.labels, last_window + views.period.window
        if any(
            each.breach.scope.items() <= limits.items()
            and each.breach.since <= since + slack
            and until - slack <= each.until
            for each in caught
        ):
            continue
        if found and (last := found[-1]).breach.scope["agent_id"] == agent and since <= last.until:
            last.breach.scope.pop("tenant_id", None)
            last.breach.observed, last.until = max(last.breach.observed, rate), max(last.until, until)
        else:
            found.append(Incident(Breach("", "error_rate", limits, rate, OUTAGE_RATE, since), until, is_by_rule=False))
    return found


def _describe(scope: Scope, views: Views, incident: Incident, is_explained: bool) -> Row:
    breach, limits = incident.breach, dict(incident.breach.scope)
    agent, tenant = limits.pop("agent_id", None), limits.pop("tenant_id", None)
    keys = [
        key
        for key, view in views.all.items()
        if agent and view.get("id") == agent and (not tenant or tenant in (view["tenants"] or [tenant]))
    ]
    found = evidence.gather(scope.con, breach, incident.until, most=3) if is_explained else None
    return {
        # A rule's name may name other customers.
        "rule": short(breach.rule) if incident.is_by_rule and not scope.labels else None,
        "metric": breach.metric,
        "limit": breach.threshold if incident.is_by_rule else None,
        "worst": breach.observed,
        "since": views.period.label(breach.since),
        "until": views.period.label(incident.until),
        "views": keys if agent else None,
        "agent": views.all[keys[0]]["name"] if len(keys) == 1 else short(agent),
        "tenant": short(tenant),
        "dimensions": {name: short(value) for name, value in limits.items()},
        "evidence": found and {name: [[*map(short, row)] for row in rows] for name, rows in vars(found).items()},
    }
