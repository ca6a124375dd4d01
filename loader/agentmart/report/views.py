"""A *view* is what the page shows for one agent, or under the key None for all of them."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from agentmart.report.period import Period
from agentmart.report.scope import Scope, agent_key
from agentmart.storage.sql import records

MOST_AGENTS = 500  # The costliest get a view of their own. All count in the totals.
_MOST_LETTERS = 300

Row = dict[str, Any]


class Views:
    """Also holds SQL for a row's agent `key`, its `point` in a chart, and whether it is in either of `both` periods."""

    def __init__(self, scope: Scope, period: Period, earlier: Period | None) -> None:
        self._con, self.period = scope.con, period
        self.both = f"({period.sql} or {earlier.sql})" if earlier else period.sql
        # A range that holds both lets the scan skip the rest of history.
        self.both += f" and window_start >= timestamp '{(earlier or period).since}'"
        agents = scope.agents(self.both)
        self.key = agent_key(agents)
        self._names = {agent.key: agent.name for agent in agents}
        active = scope.con.execute(
            f"select {self.key} from windows where {period.sql} "
            "group by 1 order by sum(total_cost_usd) desc, sum(total_traces) desc, 1"
        ).fetchall()
        self.agent_count = len(active)
        self.is_crowded = self.agent_count > 100  # Then each view holds less, to keep the file small.
        listed = {key for (key,) in active[:MOST_AGENTS]}
        self.all: dict[str | None, Row] = {None: {"key": None}}
        self.all |= {agent.key: dict(vars(agent), name=short(agent.name)) for agent in agents if agent.key in listed}
        self.step = period.step(60 if self.is_crowded else 110)
        self.starts = [period.since + n * self.step for n in range(-((period.since - period.until) // self.step))]
        offset = f"epoch_ms(window_start) - epoch_ms(timestamp '{period.since}')"
        self.point = f"({offset}) // {self.step // timedelta(milliseconds=1)}"

    def name_of(self, key: str) -> str:
        return self._names.get(key, key)

    def most_rows(self, key: str | None) -> int:
        return 500 if key is None else 8 if self.is_crowded else 40

    def rows(self, sql: str) -> Iterator[tuple[Row, Row]]:
        """Each row of a query that has a column `agent`, with that agent's view."""
        return ((self.all[row["agent"]], row) for row in records(self._con, sql) if row["agent"] in self.all)


def short(value: Any) -> Any:
    """Charts need few digits, and the page's size depends on them. A very long name keeps both its ends."""
    if isinstance(value, float):
        value = float(f"{value:.4g}")
        return int(value) if value.is_integer() else value
    if isinstance(value, str) and len(value) > _MOST_LETTERS:
        return f"{value[: _MOST_LETTERS // 2]}…{value[-_MOST_LETTERS // 2 :]}"
    return value
