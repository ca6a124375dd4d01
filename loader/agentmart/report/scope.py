"""The runs that a report is about, as temporary views. It reads only those, so it holds nothing of any others."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from agentmart import queries
from agentmart.errors import AgentmartError
from agentmart.storage.sql import Connection, identifier, literal, records, scalar


@dataclass
class Agent:
    """Tenants that give one agent id different names have different agents."""

    key: str
    id: str
    name: str
    tenants: list[str] | None  # None for all of them.


class Scope:
    """Makes the views `runs`, `tool_calls`, `calls`, `windows` and `sessions`, and `spending`: runs, split by model."""

    def __init__(self, con: Connection, labels: dict[str, str]) -> None:
        self.con = con
        self.settings = records(con, "from settings")[0]
        self.zone = ZoneInfo(self.settings["reporting_timezone"])
        columns = [row[0] for row in con.execute("describe alert_deadlines").fetchall()]
        self.dimensions: list[str] = columns[columns.index("rule_id") + 1 :]
        known = {name.lower(): name for name in ("tenant_id", *self.dimensions)}
        if unknown := [name for name in labels if name not in known]:
            raise AgentmartError(f"{unknown[0]} is not a dimension. Use one of {', '.join(known.values())}.")
        self.labels = {known[name]: value for name, value in labels.items()}
        self._define_views()
        if labels and not con.execute("from runs limit 1").fetchall():
            described = " and ".join(f"the {name} {value!r}" for name, value in self.labels.items())
            raise AgentmartError(f"No run has {described}. Values are case-sensitive.")
        self.first_window: datetime | None = scalar(con, "select min(window_start) from runs")
        self.last_run, _ = queries.last_times(con, "runs")

    def agents(self, within: str) -> list[Agent]:
        """Those with runs in these windows, the costliest first."""
        rows = self.con.execute(
            "select agent_id, agent_name, list(distinct tenant_id order by tenant_id) "
            f"from windows where {within} group by all order by sum(total_cost_usd) desc, sum(total_traces) desc, 1, 2"
        ).fetchall()
        ids, names = Counter(row[0] for row in rows), Counter(row[1] for row in rows)
        return [
            Agent(
                f"{id_}/{name}" if ids[id_] > 1 else id_,
                id_,
                f"{name} ({id_})" if names[name] > 1 and name != id_ else name,
                tenants if ids[id_] > 1 else None,
            )
            for id_, name, tenants in rows
        ]

    def _define_views(self) -> None:
        mine, of_tools = queries.conditions(self.labels)
        windows, sessions = f"from agent_performance_metrics where {mine}", f"from agent_sessions where {mine}"
        if self.labels.keys() - {"tenant_id"}:  # Those marts have no dimensions.
            metrics = self.settings["run_metrics_sql"]
            windows = (
                f"from (select window_start, tenant_id, agent_id, {metrics} from runs group by all) join "
                "(select distinct tenant_id, agent_id, agent_name from agent_performance_daily) "
                "using (tenant_id, agent_id)"
            )
            sessions = (
                f"select tenant_id, session_id, min(event_ts) as session_start, max(event_ts) as session_end, "
                f"{metrics} from runs where session_id is not null group by all"
            )
        columns = ", ".join(
            [
                "run_id, window_start, tenant_id, agent_id, model, cost_usd, unpriced_reason",
                *map(identifier, self.dimensions),
            ]
        )
        for name, query in {
            "runs": f"from agent_runs where {mine}",
            "tool_calls": f"select * rename (agent as agent_id) from agent_tool_calls where {of_tools}",
            "calls": f"from model_calls where {mine}",
            "windows": windows,
            "sessions": sessions,
            # A traced run with no model has no call either, unless that names no model.
            "spending": f"select {columns} from runs where source <> 'otlp' union all select {columns} from calls "
            f"union all select {columns} from runs where source = 'otlp' and model is null "
            "and run_id not in (select run_id from calls where model is null)",
        }.items():
            self.con.execute(f"create temp view {name} as {query}")


def agent_key(agents: list[Agent]) -> str:
    """SQL for a row's `Agent.key`."""
    branches = defaultdict[str, str](str)
    for agent in agents:
        if agent.tenants:
            branches[agent.id] += (
                f" when tenant_id in ({', '.join(map(literal, agent.tenants))}) then {literal(agent.key)}"
            )
    cases = "".join(f" when {literal(id_)} then case {whens} end" for id_, whens in branches.items())
    return f"coalesce(case agent_id {cases} end, agent_id)" if cases else "agent_id"
