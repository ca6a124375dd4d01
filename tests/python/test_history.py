"""What a cycle reads must follow what changed, and not how much is stored."""

import json

import pytest

from agentmart.daemon import cycles
from agentmart.pipeline import open_pipeline
from agentmart.storage.sql import scalar
from spans import ELEVEN, agent, chat, export, span, tool
from support import event, numbered, run

OLD_RUNS = 3000  # In each stream.
GROUPS = "select count(distinct row_group_id) from pragma_storage_info(?)"
METRICS = ("error_rate", "p95_latency", "daily_budget", "window_cost", "silent_minutes")


def drop_runs(site, numbers, day):
    late = int(day * 86_400)
    at = ELEVEN + late
    records = [{"event_id": f"e{n}", "trace_id": f"t{n}", "session_id": f"s{n}", "tool_calls": ["x"]} for n in numbers]
    site.drop(*(run(ts=at, **record) for record in records))
    site.drop(*(event(timestamp=at, trace_id=f"u{n}") for n in numbers), stream="agent_traces")
    parts = [(1, None, agent("a")), (2, 1, chat(1000)), (3, 1, tool("x"))]
    site.drop(*(export(*(span(*part, trace=n, start=late) for part in parts)) for n in numbers), stream="otlp")


def scans(node):
    """The rows that each scan of a table passed on, in DuckDB's profile of a statement."""
    if table := node["extra_info"].get("Table"):
        yield table.rpartition(".")[2], node["intermediate_rows"]
    for child in node.get("children", []):
        yield from scans(child)


@pytest.mark.slow
@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.parametrize(("day", "readers"), [(2, set()), (0.25, {"agent_performance_daily"})])
def test_only_the_percentiles_of_its_own_day_work_through_old_rows_for_a_new_run(site, tmp_path, day, readers):
    site.seed("alert_rules", "metric,threshold", *(f"{metric},1" for metric in METRICS))
    drop_runs(site, range(1, OLD_RUNS + 1), day=0)
    drop_runs(site, [OLD_RUNS + 1], day=1)  # It closes their window.
    site.load()
    drop_runs(site, [OLD_RUNS + 2], day=day)
    profile, read = tmp_path / "profile.json", []
    with open_pipeline(site.home) as pipeline:
        pipeline.intake.scan()
        pipeline.intake.load()
        con = pipeline.connection()
        con.execute(f"set enable_profiling = json; set profiling_coverage = 'ALL'; set profiling_output = '{profile}'")

        class Profiled:
            def __getattr__(self, name):
                return getattr(con, name)

            def execute(self, statement, *values):
                con.execute(statement, *values)
                if not isinstance(statement, str):  # It is a model's.
                    (root,) = json.loads(profile.read_text())["operator"]
                    read.extend((statement.query.split('"')[5], *scan) for scan in scans(root))
                return con

        pipeline.connection = Profiled
        pipeline.transform(core_only=False)
    assert {"model_calls", "int_priced_runs", "stg_records", "stg_otlp_spans"} <= {table for _, table, _ in read}
    assert {model for model, _, rows in read if rows >= OLD_RUNS} == readers
    site.load()
    assert site.value("select sum(total_traces) from daily_costs") == 3 * (OLD_RUNS + 2)


def test_large_cycles_do_not_leave_the_small_tables_in_ever_more_row_groups(site, monkeypatch):
    size = cycles.LIGHT_RECORDS
    monkeypatch.setattr(cycles, "REOPEN_ROWS", 4 * size)
    with open_pipeline(site.home) as pipeline:
        daemon, groups = cycles.Cycles(pipeline), []
        for first in range(0, 4 * size, size):
            (site.runs / f"{first}.jsonl").write_bytes(numbered(first, first + size))
            pipeline.intake.scan()
            daemon.run(pipeline.intake.load())
            con = pipeline.connection().execute("checkpoint")
            groups.append([scalar(con, GROUPS, table) for table in ("state.raw_files", "stg_records")])
    assert groups[2:] == [[4, 3], [1, 4]]
    assert site.numbers() == list(range(4 * size))
