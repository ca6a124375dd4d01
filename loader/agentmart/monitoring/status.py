"""The state of a home. It never waits, so it works beside the daemon and beside dbt."""

import time
from datetime import UTC, datetime
from typing import Any

import duckdb

from agentmart import queries
from agentmart.alerts.breaches import Breach
from agentmart.alerts.incidents import Incidents
from agentmart.home import Home
from agentmart.ingest import inbox
from agentmart.ingest.files import read_files, unread_size
from agentmart.monitoring.health import STALE_SECONDS, Health
from agentmart.monitoring.summary import Summary
from agentmart.publish import marts
from agentmart.storage import disk, locks, warehouse
from agentmart.storage.sql import OFFLINE, Connection, scalar


def status(home: Home, stale_after: float = STALE_SECONDS) -> dict[str, Any]:
    """docs/operations.md describes the result, which `status --json` prints."""
    health = Health.read(home.require())
    is_running = locks.is_held(home, "daemon")
    if not is_running:
        _measure_backlog(home, health)
    now = time.time()
    behind = now - health.behind_since if health.behind_since else 0.0
    failures = health.model_problems + health.failed_tests
    if health.error:
        failures.append(f"the last cycle failed: {health.error}")
    if is_running and health.updated_at and now - health.updated_at > stale_after:
        failures.append(f"the daemon has been silent for {now - health.updated_at:,.0f} s")
    if behind > stale_after:
        failures.append(f"data has been waiting for {behind:,.0f} s")
    if incidents := Incidents.read(home):
        failures += [f"alerts cannot be sent: {failure}" for failure in incidents.failures.values()]
    if disk.is_full(home.data if home.data.exists() else home.root):  # A writer cannot leave word of that.
        failures.insert(0, "the disk is full. Free some space")
    report: dict[str, Any] = {
        "home": str(home.root),
        "daemon": "stopped" if not is_running else "failing" if health.error else "running",
        "ok": not failures,
        "records": dict.fromkeys(queries.OUTCOMES, 0),
        "freshness": {"last_event_at": None, "last_loaded_at": None, "seconds_since_load": None},
        "backlog": {
            "files": health.backlog_files,
            "bytes": health.backlog_bytes,
            "seconds": round(behind, 1),
        },
        "pending": health.pending,
        "unreadable_files": len(health.file_problems),
        "unpriced_runs": 0,
        "alerts": [],
        "attention": failures + health.file_problems,
    }
    if home.bi.exists():
        with marts.snapshot(home) as con:
            try:
                _add_marts(con, report, stale_after)
            except duckdb.CatalogException, duckdb.BinderException:
                report["attention"].append("the marts are those of another version. Run `agentmart load`")
    return report


def _add_marts(con: Connection, report: dict[str, Any], stale_after: float) -> None:
    for stream, count in queries.rejected_streaks(con, stale_after):
        report["ok"] = False
        report["attention"].append(f"all the latest records of {stream} were rejected, {count:,} in a row")
    summary = Summary.since(con, 0)
    report["records"] = summary.records
    event_at, loaded_at = queries.last_times(con)
    times = {"last_event_at": event_at, "last_loaded_at": loaded_at}
    report["freshness"] |= {name: at.isoformat() + "Z" for name, at in times.items() if at}
    if loaded_at:
        age = datetime.now(UTC) - loaded_at.replace(tzinfo=UTC)
        report["freshness"]["seconds_since_load"] = round(age.total_seconds(), 1)
    alerts = queries.current_alerts(con, time.time(), time.time())
    report["alerts"] = [alert | {"period_start": f"{alert['period_start']:%Y-%m-%dT%H:%M:%SZ}"} for alert in alerts]
    report["attention"] += [f"alert {Breach.of(alert)}" for alert in alerts[:20]]
    report["unpriced_runs"] = summary.unpriced
    report["attention"] += summary.unpriced_advice + summary.unread
    report["attention"] += [f"{cause}. See `agentmart rejects`" for cause in summary.causes[:5]]


def _measure_backlog(home: Home, health: Health) -> None:
    """With no daemon to report it, compares the inbox with what has been read. A writer at work is left alone."""
    if not (lock := locks.try_lock(home, "writer")):
        return
    known, is_unfinished = {}, False
    with lock:
        if home.warehouse.exists():
            with duckdb.connect(home.warehouse, read_only=True, config=OFFLINE) as con:
                if warehouse.format_of(con, home):
                    known = read_files(con)
                    oldest = scalar(con, "select coalesce(min(batch_id), 0) from state.models")
                    is_unfinished = oldest < warehouse.last_batch(con)
    health.backlog_files, health.backlog_bytes, health.behind_since = 0, 0, None
    if is_unfinished:  # The last writer was killed between loading records and updating the marts.
        health.behind_since = health.updated_at or time.time()
    for stream, path, stat in inbox.scan(home):
        file = known.get((stream, home.name_of(path)))
        if stream and not isinstance(stat, OSError) and not (file and file.is_unchanged(stat)):
            health.backlog_files += 1
            health.backlog_bytes += unread_size(file, stat)
            # A file that keeps growing always looks new, so it counts from when it was last read.
            since = max(file.ctime_ns / 1e9, health.updated_at) if file and file.size < stat.st_size else stat.st_ctime
            health.behind_since = min(health.behind_since or since, since)
