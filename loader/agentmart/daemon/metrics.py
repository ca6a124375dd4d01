"""Prometheus metrics: the figures of `status`, and the daemon's own."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agentmart.alerts import breaches
from agentmart.daemon.loop import Daemon
from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.monitoring.status import status


class _Figures(Collector):
    def __init__(self, home: Home, daemon: Daemon) -> None:
        self._home, self._daemon = home, daemon

    def collect(self) -> Iterator[Metric]:
        state, daemon = status(self._home), self._daemon
        gauges = {
            "ok": ("1 unless `status --check` would fail.", state["ok"]),
            "backlog_files": ("Inbox files with unread data.", state["backlog"]["files"]),
            "backlog_bytes": ("Unread bytes in the inbox.", state["backlog"]["bytes"]),
            "backlog_seconds": ("How long the inbox has held unread data.", state["backlog"]["seconds"]),
            "unreadable_files": ("Inbox files that cannot be read.", state["unreadable_files"]),
            "unpriced_runs": ("Runs whose cost is unknown or incomplete.", state["unpriced_runs"]),
            "seconds_since_load": ("The age of the last batch.", state["freshness"]["seconds_since_load"]),
            "last_cycle_seconds": ("How long the last cycle took.", daemon.last_cycle_seconds),
        }
        for name, (meaning, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"agentmart_{name}", meaning, float(value))
        yield CounterMetricFamily("agentmart_cycles", "Cycles since the daemon started.", daemon.cycles)
        yield CounterMetricFamily("agentmart_cycle_errors", "Failed cycles since it started.", daemon.errors)
        # A gauge, because prune and forget lower it.
        records = GaugeMetricFamily("agentmart_records", "Records in the warehouse.", labels=["outcome"])
        for outcome, count in state["records"].items():
            if outcome != "loaded":
                records.add_metric([outcome], count)
        yield records
        alerts = GaugeMetricFamily("agentmart_alert", "1 for each current alert.")
        for labels in {tuple(breaches.labels(alert).items()) for alert in state["alerts"]}:
            alerts.add_sample(alerts.name, dict(labels), 1)
        yield alerts


@contextmanager
def serve(home: Home, daemon: Daemon, host: str, port: int) -> Iterator[None]:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Figures(home, daemon))
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise AgentmartError(f"Cannot serve metrics on {host}:{port}: {error.strerror}.") from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
