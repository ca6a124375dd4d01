"""Gathers the report's figures. Metrics come from the SQL that the marts publish, so none is defined here."""

from datetime import timedelta

from agentmart import queries, times
from agentmart.report import incidents, spend
from agentmart.report import period as periods
from agentmart.report.period import Period
from agentmart.report.scope import Scope
from agentmart.report.views import Row, Views, short
from agentmart.storage.sql import Connection, records, scalar

TOP = 8
_HEADLINE = "total_cost_usd, total_traces, success_rate, p95_latency_ms, unpriced_traces, priced_runs, priced_tokens"
_PRICED = (
    "count(cost_usd) as priced_runs, "
    "sum(coalesce(input_tokens, 0) + coalesce(output_tokens, 0)) filter (cost_usd is not null) as priced_tokens"
)
_SERIES = ("error_rate", "p50_latency_ms", "p95_latency_ms", "p99_latency_ms", "total_traces")


def gather(con: Connection, since: str | None, until: str | None, labels: dict[str, str]) -> Row:
    scope = Scope(con, labels)
    period = periods.choose(scope, since, until)
    earlier = periods.comparable(scope, period)
    views = Views(scope, period, earlier)
    _add_metrics(scope, views, earlier)
    spend.add(scope, views)
    _add_tools(scope, views)
    _add_runs(scope, views)
    return {
        "labels": scope.labels,
        "zone": str(period.zone),
        "period": [period.label(period.since), period.label(period.until)],
        "earlier": earlier and [period.label(earlier.since), period.label(earlier.until)],
        "generated": period.label(times.now()),
        "step_minutes": views.step // timedelta(minutes=1),
        "points": [period.label(start) for start in views.starts],
        "is_last_point_short": views.starts[-1] + views.step > period.until,
        "agent_count": views.agent_count,
        "views": list(views.all.values()),
        "sessions": _sessions(con, period),
        "has_rules": scope.settings["alert_rule_count"] > 0,
        "incidents": incidents.find(scope, views),
        "health": _health(scope, period),
    }


def _add_metrics(scope: Scope, views: Views, earlier: Period | None) -> None:
    metrics = scope.settings["run_metrics_sql"]
    for name, period in (("now", views.period), ("before", earlier)):
        inner = f"select {views.key} as agent, {metrics}, {_PRICED} from runs where {period.sql if period else 'false'}"
        for view, row in views.rows(
            f"select agent, {_HEADLINE} from ({inner} group by cube (agent)) where total_traces > 0"
        ):
            view[name] = row
    for view in views.all.values():
        view["series"] = {name: [None] * len(views.starts) for name in _SERIES}
    inner = f"select {views.key} as agent, {views.point} as point, {metrics} from runs where {views.period.sql}"
    for view, row in views.rows(
        f"select agent, point, {', '.join(_SERIES)} from ({inner} group by point, cube (agent))"
    ):
        for name in _SERIES:
            view["series"][name][row["point"]] = short(row[name])


def _add_tools(scope: Scope, views: Views) -> None:
    """A tool that fails often but harmlessly must not hide one that brings its runs down."""
    within, labels = views.period.sql, f"{views.key} as agent, tool_name"
    totals = f"select {labels}, {scope.settings['tool_metrics_sql']} from tool_calls where {within}"
    fatal = (
        f"select {labels}, count(distinct run_id) as failed_runs from tool_calls where {within} and is_error "
        f"and run_id in (select run_id from runs where {within} and not is_success)"
    )
    rank = "row_number() over (partition by totals.agent order by {}, totals.tool_name) <= "
    rank += f"if(totals.agent is null, {views.most_rows(None)}, {views.most_rows('')})"
    for view in views.all.values():
        view["tools"] = []
    for view, row in views.rows(
        "select totals.agent, totals.tool_name, total_calls, failed_calls, error_rate, avg_latency_ms, "
        f"coalesce(failed_runs, 0) from ({totals} group by tool_name, cube (agent)) as totals "
        f"left join ({fatal} group by tool_name, cube (agent)) as fatal "
        "on totals.tool_name = fatal.tool_name and totals.agent is not distinct from fatal.agent "
        f"qualify {rank.format('avg_latency_ms desc')} "
        f"or {rank.format('failed_runs desc, failed_calls desc')} order by 2"
    ):
        view["tools"].append([*map(short, row.values())][1:])


def _add_runs(scope: Scope, views: Views) -> None:
    within = views.period.sql
    costliest = f"select unnest(max_by(run_id, cost_usd, {TOP})) from runs where {within} group by {views.key}"
    for view in views.all.values():
        view["runs"] = []
    for agent, at, *rest in scope.con.execute(
        f"select {views.key}, event_ts, tenant_id, coalesce(trace_id, run_id::varchar), is_success, "
        f"is_unpriced, cost_usd from runs where {within} and run_id in ({costliest}) order by cost_usd desc, run_id"
    ).fetchall():
        for view in filter(None, (views.all[None], views.all.get(agent))):
            if len(view["runs"]) < TOP:
                view["runs"].append([views.period.label(at), *map(short, (views.name_of(agent), *rest))])


def _sessions(con: Connection, period: Period) -> list[Row]:
    return records(
        con,
        "select session_id, tenant_id, total_traces, unpriced_traces, total_cost_usd from sessions "
        "where session_end >= ? and session_start < ? and total_cost_usd is not null "
        f"order by total_cost_usd desc, session_id limit {TOP}",
        period.since,
        period.until,
    )


def _health(scope: Scope, period: Period) -> Row:
    last_loaded = scalar(scope.con, "select max(loaded_at) from runs")
    last_event, last_load = (time and period.label(time) for time in (scope.last_run, last_loaded))
    # A rejected record has no tenant that we could trust, so a report on some runs leaves them all out.
    causes = None if scope.labels else [row[:2] for row in queries.rejection_causes(scope.con)]
    return {"last_event": last_event, "last_load": last_load, "rejections": causes}
