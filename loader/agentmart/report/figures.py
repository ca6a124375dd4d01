"""Gathers the report's figures. Metrics come from the SQL that the marts publish, so none is defined here."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from agentmart import queries, times
from agentmart.errors import AgentmartError
from agentmart.report import period as periods
from agentmart.report.period import Period
from agentmart.storage.sql import Connection, literal, records, scalar

MOST_AGENTS = 500  # The costliest get a view of their own. All count in the totals.
MOST_SERIES = 7  # Lines of a spend chart, besides one for the rest.
TOP = 8

_HEADLINE = "total_cost_usd, total_traces, success_rate, p95_latency_ms, unpriced_traces"
_SERIES = ("error_rate", "p50_latency_ms", "p95_latency_ms", "p99_latency_ms", "total_traces")

Row = dict[str, Any]


class Figures:
    """A *view* is what the page shows for one agent, or under the key None for all of them."""

    def __init__(self, con: Connection, since: str | None, until: str | None, tenant: str | None) -> None:
        self._con, self._tenant = con, tenant
        # Every query has this condition: a tenant's report holds nothing of any other.
        self._mine = "true" if tenant is None else f"tenant_id = {literal(tenant)}"
        self._settings = records(con, "from settings")[0]
        self.period = period = self._choose_period(since, until)
        self._inside = self._between(period.since, period.until)
        self._names: dict[str, str] = dict(
            con.execute(
                f"select agent_id, min(agent_name) from agent_performance_metrics where {self._inside} "
                "group by agent_id order by sum(total_cost_usd) desc, sum(total_traces) desc, agent_id"
            ).fetchall()
        )
        self._is_crowded = len(self._names) > 100  # Then each view holds less, to keep the file small.
        self._step = period.step(60 if self._is_crowded else 110)
        self._points = -((period.since - period.until) // self._step)
        offset = f"epoch_ms(window_start) - epoch_ms(timestamp '{period.since}')"
        self._point = f"({offset}) // {self._step // timedelta(milliseconds=1)}"
        self._views: dict[str | None, Row] = {
            agent: {"id": agent, "name": self._names.get(agent or ""), "tools": [], "runs": []}
            for agent in (None, *list(self._names)[:MOST_AGENTS])
        }

    def gather(self) -> Row:
        self._add_metrics()
        self._add_spend()
        self._add_tools()
        self._add_runs()
        period = self.period
        return {
            "tenant": self._tenant,
            "zone": str(period.zone),
            "since": period.label(period.since),
            "until": period.label(period.until),
            "generated": period.label(times.now()),
            "step_minutes": self._step // timedelta(minutes=1),
            "points": [period.label(period.since + n * self._step) for n in range(self._points)],
            "agent_count": len(self._names),
            "views": list(self._views.values()),
            "sessions": self._sessions(),
            "alerts": self._alerts(),
            "health": self._health(),
        }

    def _choose_period(self, since: str | None, until: str | None) -> Period:
        """By default, the last week that has data, from its first run to its last."""
        zone, window = (
            ZoneInfo(self._settings["reporting_timezone"]),
            timedelta(minutes=self._settings["window_minutes"]),
        )

        def edge(aggregate: str, where: str = "true") -> datetime | None:
            sql = f"select {aggregate} from agent_performance_metrics where {self._mine} and {where}"
            time: datetime | None = self._con.execute(sql).fetchall()[0][0]
            return time

        if self._tenant is not None and not edge("max(window_end)"):
            raise AgentmartError(f"The tenant {self._tenant!r} has no runs. Tenants' names are case-sensitive.")
        now = times.now()
        start = periods.floor(times.parse(since, zone), window) if since else None
        if until:
            end = periods.ceiling(times.parse(until, zone), window)
        else:
            last_run, _ = queries.last_times(self._con, self._mine)
            last = last_run and periods.floor(last_run, window) + window
            end = last if last and not (start and start >= last) else periods.ceiling(now, window)
        earliest = periods.floor(end - periods.DEFAULT_LENGTH, window)
        start = start or edge("min(window_start)", self._between(earliest, end)) or earliest
        if start >= end:
            raise AgentmartError("--since must be earlier than --until, and than now.")
        return Period(start, end, window, zone)

    def _between(self, since: datetime, until: datetime) -> str:
        return f"{self._mine} and window_start >= timestamp '{since}' and window_start < timestamp '{until}'"

    def _by_view(self, sql: str, agent: str = "agent_id") -> list[tuple[Row, Row]]:
        return [(self._views[row[agent]], row) for row in records(self._con, sql) if row[agent] in self._views]

    def _add_metrics(self) -> None:
        metrics = self._settings["run_metrics_sql"]
        before = self._between(self.period.previous_since, self.period.since)
        for name, where in (("now", self._inside), ("before", before)):
            inner = f"select agent_id, {metrics} from agent_runs where {where} group by cube (agent_id)"
            for view, row in self._by_view(f"select agent_id, {_HEADLINE} from ({inner}) where total_traces > 0"):
                view[name] = row
        for view in self._views.values():
            view["series"] = {name: [None] * self._points for name in _SERIES}
        inner = (
            f"select agent_id, {self._point} as point, {metrics} from agent_runs where {self._inside} "
            "group by point, cube (agent_id)"
        )
        for view, row in self._by_view(f"select agent_id, point, {', '.join(_SERIES)} from ({inner})"):
            for name in _SERIES:
                view["series"][name][row["point"]] = _short(row[name])

    def _add_spend(self) -> None:
        columns = "window_start, tenant_id, agent_id, model, cost_usd"
        rows = self._con.execute(
            f"select agent_id, coalesce(model, 'no model named'), {self._point}, sum(cost_usd)::double "
            f"from (select {columns} from agent_runs where source <> 'otlp' "
            f"union all select {columns} from model_calls) where {self._inside} and cost_usd > 0 group by all"
        ).fetchall()
        charts: dict[tuple[str | None, str], dict[str, list[float]]] = defaultdict(
            lambda: defaultdict(lambda: [0.0] * self._points)
        )
        for agent, model, point, cost in rows:
            for view in (None, agent):
                charts[view, "by_model"][model][point] += cost
                charts[view, "by_agent"][agent][point] += cost
        for agent, view in self._views.items():
            most = 2 if agent and self._is_crowded else MOST_SERIES
            view["by_model"] = _largest(charts[agent, "by_model"], {}, most)
            view["by_agent"] = _largest(charts[agent, "by_agent"], self._names, most)

    def _add_tools(self) -> None:
        inner = (
            f"select agent, tool_name, {self._settings['tool_metrics_sql']} from agent_tool_calls "
            f"where {self._inside} group by tool_name, cube (agent)"
        )
        rank = "row_number() over (partition by agent order by {} desc, tool_name)"
        for view, row in self._by_view(
            f"select agent, tool_name, total_calls, failed_calls, error_rate, avg_latency_ms from ({inner}) "
            f"qualify {rank.format('avg_latency_ms')} <= {TOP} or {rank.format('failed_calls')} <= {TOP}",
            agent="agent",
        ):
            view["tools"].append([_short(value) for value in row.values()][1:])

    def _add_runs(self) -> None:
        costliest = (
            f"select unnest(max_by(run_id, cost_usd, {TOP})) from agent_runs where {self._inside} group by agent_id"
        )
        for agent, at, *rest in self._con.execute(
            "select agent_id, event_ts, tenant_id, trace_id, is_success, is_unpriced, cost_usd from agent_runs "
            f"where {self._inside} and run_id in ({costliest}) order by cost_usd desc, run_id"
        ).fetchall():
            for view in (self._views[None], self._views.get(agent)):
                if view and len(view["runs"]) < TOP:
                    view["runs"].append([self.period.label(at), self._names[agent], *map(_short, rest)])

    def _sessions(self) -> list[Row]:
        return records(
            self._con,
            "select session_id, tenant_id, total_traces, unpriced_traces, total_cost_usd from agent_sessions "
            f"where {self._mine} and session_end >= ? and session_start < ? and total_cost_usd is not null "
            f"order by total_cost_usd desc, session_id limit {TOP}",
            self.period.since,
            self.period.until,
        )

    def _alerts(self) -> list[Row]:
        rows = records(
            self._con,
            "select rule, metric, tenant_id, agent_id, threshold, max(observed) as worst, count(*) as breaches, "
            f"min(period_start) as since, max(period_end) as until from alerts where {self._mine} "
            "and period_end > ? and period_start < ? group by all order by breaches desc, rule, tenant_id, agent_id "
            f"limit {MOST_AGENTS}",
            self.period.since,
            self.period.until,
        )
        return [
            row
            | {edge: self.period.label(row[edge]) for edge in ("since", "until")}
            | {"agent": self._names.get(row["agent_id"])}
            for row in rows
        ]

    def _health(self) -> Row:
        last_run, _ = queries.last_times(self._con, self._mine)
        last_loaded = scalar(self._con, f"select max(loaded_at) from agent_runs where {self._mine}")
        last_event, last_load = (time and self.period.label(time) for time in (last_run, last_loaded))
        unpriced = self._con.execute(
            f"select model, sum(unpriced_traces) as runs from model_performance_metrics where {self._inside} "
            f"group by model having runs > 0 order by runs desc, model limit {TOP}"
        ).fetchall()
        # A rejected record has no tenant that we could trust, so a tenant's report leaves them all out.
        causes = None if self._tenant is not None else [row[:2] for row in queries.rejection_causes(self._con)]
        return {"last_event": last_event, "last_load": last_load, "unpriced": unpriced, "rejections": causes}


def _short(value: Any) -> Any:
    """Charts need few digits and labels few letters, and the page's size depends on both."""
    if isinstance(value, float):
        value = float(f"{value:.4g}")
        return int(value) if value.is_integer() else value
    return value[:80] if isinstance(value, str) else value


def _largest(series: dict[str, list[float]], names: dict[str, str], most: int) -> list[tuple[str, list[float]]]:
    ranked = [(names.get(key, key), costs) for key, costs in sorted(series.items(), key=lambda item: -sum(item[1]))]
    if len(ranked) > most + 1:
        rest = [costs for _, costs in ranked[most:]]
        ranked[most:] = [(f"{len(rest):,} others", [sum(point) for point in zip(*rest, strict=True)])]
    return [(_short(name), [_short(cost) for cost in costs]) for name, costs in ranked]
