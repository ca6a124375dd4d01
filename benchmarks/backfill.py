"""Backfills: whole processes on the same files. A peer's time counts only if its tables agree with ours."""

import os
import shutil
from pathlib import Path

import duckdb

from harness import Cost, agentmart, new_home, peer, timed

PEERS = {
    "ClickHouse, bare": ("clickhouse", "bare"),
    "ClickHouse": ("clickhouse", "full"),
    "Spark": ("spark", "batch"),
    "Flink": ("flink",),
}
_FLINK_WINDOWS = [
    *("window_start", "tenant_id", "agent_id", "success_rate", "avg_latency_ms"),
    *("total_traces", "total_tokens", "total_cost_usd"),
]


def of_agentmart(home: Path, files: Path) -> Cost:
    shutil.copytree(files, new_home(home) / "inbox", copy_function=os.link, dirs_exist_ok=True)
    return agentmart(home, "load")


def of_peer(title: str, files: Path, home: Path) -> Cost:
    """`home` holds our result for the same files."""
    name, *mode = PEERS[title]
    out = home.with_name(name)
    paths = (files, out, home / "seeds/dim_models.csv")
    cost = timed(*peer(name, *mode, *paths), cwd=home.parent)
    if name == "clickhouse":
        timed(*peer(name, "export", *paths))
    _require_agreement(name, out, home)
    shutil.rmtree(out)
    return cost


def of_clickhouse_on_spans(home: Path) -> Cost:
    """On the spans that `home` has loaded."""
    out = home.with_name("clickhouse")
    cost = timed(*peer("clickhouse", "spans", home / "inbox", out, home / "seeds/dim_models.csv"))
    with duckdb.connect(home / "data/bi.duckdb", read_only=True) as con:
        ((tokens,),) = con.execute("select sum(total_tokens) from daily_costs").fetchall()
    if int((out / "tokens.csv").read_text()) != tokens:
        raise RuntimeError("ClickHouse disagrees on the tokens")
    return cost


def _require_agreement(name: str, out: Path, home: Path) -> None:
    def theirs(table: str) -> str:
        if name != "flink":
            return f"'{out}/{table}/*.parquet'"
        names = f", names = {_FLINK_WINDOWS}" if table == "agent_performance_metrics" else ""
        return f"read_csv('{out}/{table}/part*', header = false, quote = '\"'{names})"

    measures = ["success_rate", "avg_latency_ms", "total_cost_usd"]
    pairs = [(f"a.{column}", f"b.{column}") for column in measures]
    if name != "flink":
        pairs += [(f"a.p{rank}_latency_ms", f"b.percentiles[{n}]") for n, rank in enumerate((50, 95, 99), 1)]
    differs = " or ".join(f"abs(coalesce({a}, -1) - coalesce({b}, -1)) > 1e-6" for a, b in pairs)
    checks = {
        table: f"select (select count(*) from {table}) - (select count(*) from {theirs(table)})"
        for table in ("agent_runs", "agent_tool_calls")
    }
    checks["agent_performance_metrics"] = (
        f"select count(*) from agent_performance_metrics as a full join "
        f"(select * replace (window_start::timestamp as window_start) from {theirs('agent_performance_metrics')}) as b "
        f"using (window_start, tenant_id, agent_id, total_traces, total_tokens) where {differs}"
    )
    with duckdb.connect(home / "data/bi.duckdb", read_only=True) as con:
        con.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        for table, sql in checks.items():
            if rows := con.execute(sql).fetchall()[0][0]:
                raise RuntimeError(f"{name} disagrees on {abs(rows):,} rows of {table}")
