"""`make bench`, or `make bench PARTS="small live"`. Run it while nothing else runs."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import backfill
import chart
import features
import feed
import freshness
import quiet
import receiver
from agentmart.home import Home
from agentmart.publish import marts
from feed import Shape
from harness import BIN, ROOT, agentmart, memory_mb, new_home, size_of, timed, with_own_model

CHART: dict[str, dict[str, float]] = {}
RUNS = int(os.environ.get("RUNS", "3"))  # Of each comparison with a peer.
LIVE_SECONDS = 100  # Long enough to include a checkpoint, a merge, and three updates of the other marts.


def say(what: str, result: object) -> None:
    print(f"{what}: {result}", flush=True)


def spread(values: Iterable[float]) -> str:
    ranked = sorted(values)
    return f"{statistics.median(ranked):.3g} ({ranked[0]:.3g} to {ranked[-1]:.3g})"


def compare(title: str, unit: str, once: Callable[[], dict[str, float]]) -> None:
    """Each side's median and range over the runs, and those of its ratio to ours in the same run."""
    runs = [once() for _ in range(RUNS)]
    CHART[title] = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    say(title, f"{spread(run['agentmart'] for run in runs)} {unit}")
    for name in list(runs[0])[1:]:
        ratios = spread(run[name] / run["agentmart"] for run in runs)
        say(f"  {name}", f"{spread(run[name] for run in runs)} {unit}; {ratios} times ours")


def fresh(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    return path


def compare_backfills(work: Path, records: int) -> Path:
    files, home = work / "files", work / "home"
    size = feed.write(files, Shape(records))

    def once() -> dict[str, float]:
        ours = backfill.of_agentmart(fresh(home), files)
        say("a backfill", f"{ours}; data/ {size_of(home / 'data') >> 20:,} MB, the JSON {size >> 20:,} MB")
        return {"agentmart": ours.seconds} | {
            name: backfill.of_peer(name, files, home).seconds for name in backfill.PEERS
        }

    compare(f"Backfill, {records // 10**6}M records", "s", once)
    return home


def cron_load(home: Path, first: int) -> None:
    loads = []
    for number in range(6):
        feed.write(home / "inbox", Shape(100, first=first + 50 * number, suffix=f"-{first}-{number}.jsonl"))
        loads.append(agentmart(home, "load").seconds)
    load = statistics.median(loads[1:])
    dbt = min(timed(BIN / "dbt", "run", cwd=home).seconds for _ in range(2))
    say("  load of 100 records", f"{load:.2f} s; dbt run {dbt:.2f} s, {dbt / load:.1f} times as long")


def prices(home: Path) -> None:
    """A model that is first seen, then edits to its price and to that of one with many runs."""
    record = {"ts": "2026-09-21 12:00:00", "agent": "a", "model": "gpt-5", "input_tokens": 1000}
    (home / "inbox/agent_runs/new-model.jsonl").write_text(json.dumps(record) + "\n")
    say("  load of a new model's record", agentmart(home, "load"))
    for model in ("gpt-5", "custom-llm", next(iter(feed.PRICES))):
        with marts.connect(Home(home)) as con:
            ((runs,),) = con.execute("select count(*) from agent_runs where model = ?", [model]).fetchall()
        rows = (home / "seeds/dim_models.csv").read_text().splitlines()
        rows = [row for row in rows if not row.startswith(f"{model},")] + [f"{model},acme,0.001,0.002"]
        (home / "seeds/dim_models.csv").write_text("\n".join(rows) + "\n")
        say(f"  repricing {model}, of {runs:,} runs", agentmart(home, "load"))


def questions(home: Path) -> None:
    """The documented ten, asked on the feed's last day."""
    text = (ROOT / "docs/questions.md").read_text().partition("# Month end")[0]
    with marts.connect(Home(home)) as con:
        ((today,),) = con.execute("select max(cost_date) from daily_costs").fetchall()
        for title, sql in re.findall(r"(?s)## (.+?)\n.*?```sql(.+?)```", text):
            started = time.monotonic()
            con.execute(sql.replace("current_date", f"date '{today}'")).fetchall()
            say(f"  {title}", f"{time.monotonic() - started:.2f} s")


def small(work: Path) -> None:
    """4M records against the peers, and each command on the result."""
    home = compare_backfills(work, 4_000_000)
    cron_load(home, 2_000_000)
    say("  dbt build, with tests", timed(BIN / "dbt", "build", cwd=home))
    prices(home)
    for command in (("export", work / "export.duckdb"), ("backup", work / "backup"), ("rejects",), ("prices", "sync")):
        say(f"  {command[0]}", agentmart(home, *command))
    for day in ("2026-09-22", "2026-09-23"):
        say(f"  prune --content before {day}", agentmart(home, "prune", "--content", "--before", day))
    say("  forget --tenant", agentmart(home, "forget", "--tenant", "tenant-3"))
    say("  prune of a third", agentmart(home, "prune", "--before", "2026-09-22"))


def large(work: Path) -> None:
    """20M records against the peers, then each command with that history."""
    home = compare_backfills(work, 20_000_000)
    report = ("report", "--since", "2026-09-24 18:00", "--output", work / "report.html")
    query = ("query", "select * from agent_performance_metrics order by window_start desc limit 10")
    for command in (report, ("status",), query, ("--help",)):
        say(f"  {command[0]}", min((agentmart(home, *command) for _ in range(3)), key=lambda cost: cost.seconds))
    questions(home)
    say("  the report's size", f"{size_of(work / 'report.html') / 1e6:.1f} MB")
    cron_load(home, 10_000_000)
    prices(home)
    say("  dbt build --full-refresh", timed(BIN / "dbt", "build", "--full-refresh", cwd=home))


def live(work: Path) -> None:
    """Freshness at 1,000 records a second, against Spark Structured Streaming, and with a model of the user's."""

    def once() -> dict[str, float]:
        home = new_home(fresh(work / "home"))
        ours = freshness.of_agentmart(home, 1000, LIVE_SECONDS)
        spark = freshness.of_spark(fresh(work / "spark"), home / "seeds/dim_models.csv", 1000, LIVE_SECONDS)
        return {"agentmart": ours.p95, "Spark": spark.p95}

    compare("Freshness at 1,000 records a second, 95th percentile", "s", once)
    say("  with the user's model", freshness.of_agentmart(with_own_model(new_home(work / "own")), 1000, LIVE_SECONDS))


def trickle(work: Path) -> None:
    say("init", agentmart(work / "home", "init"))
    say("2 records a second", quiet.of_records(new_home(work / "records"), 60))
    say("2 spans a second", quiet.of_spans(new_home(work / "spans"), 60))
    say("a trace of 50,000 spans that grows", quiet.of_long_trace(new_home(work / "long"), 50_000, 60))


def options(work: Path) -> None:
    plain = {}
    for case in features.CASES:
        large, small = features.loads(fresh(work / "home"), case, 500_000)
        stream, *totals = features.totals(work / "home")
        if plain.setdefault(stream, totals) != totals:
            raise RuntimeError(f"{case.__name__} has {totals} runs and tokens, and not {plain[stream]}")
        say(case.__name__, f"500,000 in {large}; then 100 in {small.seconds:.2f} s")


def history(work: Path) -> None:
    """Freshness after 20M records, and with late ones too, against an empty home's."""
    empty = freshness.of_agentmart(new_home(work / "empty"), 1000, LIVE_SECONDS)
    say("freshness of an empty home", empty)
    feed.write(work / "files", Shape(20_000_000))
    say("  backfill of 20M", backfill.of_agentmart(work / "home", work / "files"))
    for what, late_percent in (("with this history", 0), ("and with 1% a day late", 1)):
        result = freshness.of_agentmart(work / "home", 1000, LIVE_SECONDS, late_percent)
        say(f"  {what}", f"{result}; {result.p95 / empty.p95:.2f} times the empty home's")


def sustained(work: Path) -> None:
    for rate in (50_000, 25_000):
        say(f"{rate:,} records a second for five minutes", freshness.of_agentmart(new_home(work / "home"), rate, 300))
        shutil.rmtree(work / "home")


def shapes(work: Path) -> None:
    """Inputs of other shapes, with no peer."""
    million = 1_000_000
    for name, shape in {
        "1M records, plain": Shape(million),
        "1M records, gzip": Shape(million, suffix=".jsonl.gz"),
        "1M records, 10,000 tenants": Shape(million, tenants=10_000),
        "1M records, 5% duplicates": Shape(million, duplicate_percent=5),
        "1M records, 5% bad lines": Shape(million, bad_percent=5),
        "50,000 files of one record": Shape(50_000, per_file=1),
        "20,000 runs of 200 tool calls": Shape(20_000, least_tools=200, most_tools=200),
    }.items():
        feed.write(work / "case/files", shape)
        say(name, backfill.of_agentmart(work / "case/home", work / "case/files"))
        shutil.rmtree(work / "case")


def huge(work: Path) -> None:
    """One file of 5 GB."""
    path = new_home(work / "home") / "inbox/agent_runs/huge.jsonl"
    with path.open("w") as file:
        records = 0
        while file.tell() < 5e9:
            file.write("\n".join(feed.lines("agent_runs", Shape(0), records, records + 100_000)) + "\n")
            records += 100_000
    say(f"one 5 GB file, {records:,} records", agentmart(work / "home", "load"))


def otlp(work: Path) -> None:
    """1M spans with prompts, 512 to a line as the Collector writes them, then 100 more."""
    home = new_home(work / "home")
    feed.write_spans(home / "inbox", 100, 1, first_trace=200_000)
    say("100 spans into an empty home", agentmart(home, "load"))
    size = feed.write_spans(home / "inbox", 1_000_000, 512)
    cost = agentmart(home, "load")
    say(f"1M spans, {size >> 20:,} MB, {1e6 / cost.seconds:,.0f} a second", cost)
    say("  ClickHouse", backfill.of_clickhouse_on_spans(home))
    say("trace", agentmart(home, "trace", feed.span_maker(0)(0)["traceId"]))
    for first in (300_000, 400_000, 500_000):
        feed.write_spans(home / "inbox", 100, 1, first_trace=first)
        say("100 spans after them", agentmart(home, "load"))


def receive(work: Path) -> None:
    """Protobuf over HTTP: at a steady rate, and then flat out against Arize Phoenix."""
    say("10,000 spans a second for five minutes", receiver.steady(new_home(work / "steady"), 10_000, 300))

    def once() -> dict[str, float]:
        ours = receiver.most_of_agentmart(new_home(fresh(work / "home")), 500_000)
        return {
            "agentmart": 10_000 / ours,
            "Phoenix": 10_000 / receiver.most_of_phoenix(fresh(work / "phoenix"), 10_000),
        }

    compare("Receiving flat out, for each 10,000 spans", "s", once)


def iceberg(work: Path) -> None:
    """Our own models on Spark and Iceberg: 4M records, and then 100 more. Needs the extras of `make test-scale`."""
    home = new_home(work / "home")
    (work / "spark-defaults.conf").write_text("spark.driver.memory 8g\nspark.sql.shuffle.partitions 4\n")
    spark = ("env", "SPARK_LOCAL_IP=127.0.0.1", f"SPARK_CONF_DIR={work}", f"JAVA_HOME={os.environ['SPARK_JAVA_HOME']}")
    for shape in (Shape(4_000_000, per_file=100_000), Shape(100, first=2_000_000, suffix="-more.jsonl")):
        feed.write(home / "inbox", shape)
        say(f"spark-land of {shape.records:,}", timed(*spark, BIN / "agentmart", "spark-land", cwd=home))
        untested = ("--exclude-resource-type", "test", "--exclude-resource-type", "unit_test")
        say("  dbt build, without tests", timed(*spark, BIN / "dbt", "build", "--target", "spark", *untested, cwd=home))


def gone(work: Path) -> None:
    """1M files of one record, loaded and deleted, against a new home."""
    old, new = new_home(work / "old"), new_home(work / "new")
    for first in range(0, 500_000, 25_000):
        feed.write(old / "inbox", Shape(50_000, first=first, per_file=1, suffix=f"-{first}.kafka"))
        agentmart(old, "load", "--after-load", "delete", "--quiet-for", 0)
    for name, home in (("a new home", new), ("1M files later", old)):
        say(f"empty load, {name}", min((agentmart(home, "load") for _ in range(4)), key=lambda cost: cost.seconds))
        with subprocess.Popen([BIN / "agentmart", "watch", "--home", home], stderr=subprocess.DEVNULL) as daemon:
            for first in range(10**6, 10**6 + 100):
                feed.write(home / "inbox", Shape(2, first=first, suffix=f"-{first}.kafka"))
                time.sleep(0.2)
            say("  the daemon after 200 more files", f"{memory_mb(daemon.pid)} MB")
            daemon.terminate()


PARTS = (small, live, receive, trickle, options, history, sustained, shapes, otlp, iceberg, gone, large, huge)

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
    if {"small", "live", "receive"} <= set(sys.argv[1:] or parts):
        chart.draw(CHART, ROOT / "docs/performance.svg")
