"""The same models on Spark, with two executor processes, give the marts that DuckDB gives. PyIceberg reads them."""

import os
import random
import re
import subprocess
import sys

import duckdb
import pyspark
import pytest
from pyiceberg.catalog.sql import SqlCatalog

import recording
from agentmart.examples import sample
from feeds import assert_same_rows, random_record, spell
from spans import export, random_traces, span
from support import NO_TESTS, PRICE_HEADER, REPO, run

# On DuckDB an edit of a price takes a batch's number.
MAY_DIFFER = {"loaded_at", "loaded_batch", "line", "run_metrics_sql", "tool_metrics_sql"}
SPARK_DEFAULTS = """
spark.driver.host 127.0.0.1
spark.driver.memory 3g
spark.sql.shuffle.partitions 2
spark.locality.wait 0
spark.sql.codegen.wholeStage false
spark.sql.parquet.outputTimestampType TIMESTAMP_MICROS
"""


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    (tmp_path / "spark-defaults.conf").write_text(SPARK_DEFAULTS)
    monkeypatch.setenv("AGENTMART_SPARK_MASTER", "local-cluster[2,1,1024]")
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("SPARK_HOME", pyspark.__path__[0])
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("SPARK_SCALA_VERSION", "2.13")


def build_on_spark(site, *options):
    landed = site.process("spark-land")
    assert landed.returncode == 0, landed.stderr
    built = site.dbt_process("build", "--target", "spark", *options)
    assert built.returncode == 0, built.stdout + built.stderr


def spark_rows(site, sql):
    """As a reader sees them."""
    catalog = SqlCatalog("lake", uri=f"sqlite:///{site.home.data}/spark/catalog.db")
    with duckdb.connect() as con:
        con.execute("set TimeZone = 'UTC'")
        name = re.search(r"from (\w+)", sql)[1]
        con.register(name, catalog.load_table(f"agentmart.{name}").scan().to_arrow())
        rows = con.execute(sql).fetchall()
    return [[value.replace(tzinfo=None) if hasattr(value, "tzinfo") else value for value in row] for row in rows]


def assert_same_marts(site):
    for mart in site.column("show tables"):
        columns = ", ".join(column for column in site.column(f"describe {mart}") if column not in MAY_DIFFER)
        # A rebuild drops the prices of calls that a twin has since corrected.
        sql = f"select {columns} from {mart}" + " where model not similar to '(claude|gpt|gemini).*'" * (
            mart == "model_prices"
        )
        assert_same_rows(spark_rows(site, sql), site.rows(sql), mart)


def test_the_sample_and_a_messy_feed_in_increments(site, cluster):
    sample.deliver(site.home)
    rules = ["error_rate,0.3,*", "daily_budget,0.05", "daily_budget,0,,*", "monthly_budget,0.1,*"]
    rules += ["window_cost,0.01", "window_tokens,5000,*", "silent_minutes,20,*"]
    site.seed("alert_rules", "metric,threshold,agent_id,team", *rules)
    fields = {"ts": "when.at", "team": ["owner.team", "steps[0].team"], "latency_seconds": "elapsed"}
    site.set_vars(reporting_timezone="America/New_York", fields=fields, dimensions=["environment", "user_id", "team"])
    own = {
        "when": {"at": "2026-10-09 11:00:00"},
        "agent": "own",
        "model": "claude-haiku",
        "elapsed": 1.5,
        "env": "prod",
    }
    site.drop(
        own | {"owner": {"team": "blue"}, "usage": {"input_tokens": 9, "cache_read_input_tokens": 4}, "status": 200},
        own | {"steps": [{"team": "red"}], "error": {"code": 429}, "tool_calls": [{"function": {"name": "f"}}, "g"]},
        own | {"owner.team": "green", "tokens_out": 3, "status": "paused", "metadata": {"user_id": 7}},
    )
    listed = {"ts": "2026-10-09 02:00:00", "agent": "listed", "input_tokens": 9000, "cache_read_tokens": 2000}
    site.drop(
        listed | {"model": "openai/gpt-5", "service_tier": "flex", "tenant_id": "acme"},
        listed | {"model": "deepseek-v4-pro"},
        listed | {"model": "us.amazon.nova-pro-v1:0", "provider": "bedrock"},
        '{"ts": 1791543899.9999999, "agent": "unquoted"}',
        listed | {"trace_id": "t" * 5000},
    )
    site.seed("price_adjustments", "multiplier,provider,tenant_id", "0.8,openai", "1.5,,acme")
    rng, records = random.Random(3), []
    spans, _ = random_traces(rng)
    spans = rng.sample(spans * 2, 2 * len(spans))
    real = [export for stack in recording.STACKS for export in recording.replay(stack)["exports"]]
    for increment in range(3):
        new = []
        for _ in range(60):
            new.append(random_record(rng, records + new))
        records += new
        for stream in ("agent_runs", "agent_traces"):
            site.drop(*(spell(rng, record) for record in new if record.stream == stream), stream=stream)
        site.drop(*map(export, spans[increment::3]), *real[increment::3], "{", stream="otlp")
        site.drop(export(span(1, None, {"acme.tokens": 5}, trace=100 + increment)), stream="otlp")
        if increment == 2:
            site.seed("dim_models", f"{PRICE_HEADER},cache_read_price_per_1k", "claude-sonnet,x,0.004,0.02,0.001")
            # Half a build, which rebuilds a mart, shows readers nothing.
            build_on_spark(site, "--select", "+model_prices", *NO_TESTS)
            assert_same_marts(site)
        site.load()
        build_on_spark(site, *([] if increment == 1 else NO_TESTS))
        assert_same_marts(site)
        if increment == 0:
            of_sample = sample.TOOL_CALLS_SQL.replace("order by", "where trace_id like 't-%' order by")
            assert_same_rows(spark_rows(site, of_sample), sample.TOOL_CALLS)
    assert all(site.everything().values())


def test_no_file_is_dropped_or_doubled_on_parquet_tables_of_the_last_release(site, cluster, monkeypatch):
    monkeypatch.setenv("AGENTMART_SPARK_MASTER", "local[1]")
    released = subprocess.run(
        ["git", "show", "3789396:profiles/profiles.yml"], cwd=REPO, capture_output=True, text=True
    )
    if released.returncode and not os.environ.get("CI"):
        pytest.skip("this copy of the project has no history")
    (site.root / "profiles.yml").write_text(released.stdout)
    first = site.drop(run(input_tokens=1))
    build_on_spark(site, "--select", "+int_duplicates", *NO_TESTS)
    # As the release left it, which listed the files only in a checkpoint. And then a landing is killed.
    (site.runs / "odd [name] 100%+.jsonl").write_bytes(first.read_bytes().replace(b": 1}", b": 2}"))
    killed = (
        "import os; from agentmart.home import Home; from agentmart.ingest import spark; home = Home.at(); "
        "spark.session(home).sql('drop table raw.files'); append = spark._append; "
        "spark._append = lambda *arguments: append(*arguments) and os._exit(9); spark.land(home)"
    )
    assert subprocess.run([sys.executable, "-c", killed], cwd=site.root, capture_output=True).returncode == 9
    assert "did not finish" in site.dbt_process("run", "--target", "spark", "--select", "stg_records").stdout
    build_on_spark(site, "--select", "+int_duplicates", *NO_TESTS)
    staged = f"'{site.home.data}/spark/tables/agentmart.db/stg_records/**/*.parquet'"
    assert duckdb.sql(f"select input_tokens from {staged} order by 1").fetchall() == [(1,), (2,)]
    (site.runs / "odd [name] 100%+.jsonl").write_text("grown\n" * 99)
    assert "has changed since it was landed" in site.process("spark-land").stderr
