"""What a daemon costs when little arrives, and as one trace grows long. Linux only."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import feed
from harness import BIN, agentmart, cpu_seconds, written_bytes

SETTLE_SECONDS = 12  # For the start, and the first spare file.


def cost(home: Path, stream: str, line: Callable[[int], str], every: float, seconds: int) -> str:
    """Appends a line this often to a log in the inbox."""
    with (
        subprocess.Popen([BIN / "agentmart", "watch", "--home", home], stderr=subprocess.DEVNULL) as daemon,
        (home / "inbox" / stream / f"live{time.time_ns()}.log").open("a") as log,
    ):
        try:
            started, readings = time.monotonic(), []
            for number in range(round((SETTLE_SECONDS + seconds) / every) + 1):
                time.sleep(max(0, started + number * every - time.monotonic()))
                if number * every >= SETTLE_SECONDS:
                    readings.append((time.monotonic(), cpu_seconds(daemon.pid), written_bytes(daemon.pid)))
                print(line(number), file=log, flush=True)
        finally:
            daemon.terminate()
    wall, cpu, written = (last - first for first, last in zip(readings[0], readings[-1], strict=True))
    return f"{cpu / wall:.1%} of a core, {written / wall / 2**20:.2f} MiB written a second"


def of_records(home: Path, seconds: int) -> str:
    lines = feed.lines("agent_runs", feed.Shape(0), 0, 2 * (SETTLE_SECONDS + seconds) + 1)
    return cost(home, "agent_runs", lines.__getitem__, 0.5, seconds)


def of_spans(home: Path, seconds: int) -> str:
    span = feed.span_maker(0)
    return cost(home, "otlp", lambda n: feed.export([span(n)]), 0.5, seconds)


def of_long_trace(home: Path, spans: int, seconds: int) -> str:
    """One agent's trace that has this many spans, and gains 14 a second: 50,000 in an hour."""
    any_span = feed.span_maker(0)
    root = any_span(9)

    def span(number: int) -> dict[str, object]:
        made = any_span(number)
        return made | {"traceId": root["traceId"], "parentSpanId": made["parentSpanId"] or root["spanId"]}

    with (home / "inbox/otlp/long.jsonl").open("w") as file:
        for low in range(10, spans, 500):
            print(feed.export(map(span, range(low, min(low + 500, spans)))), file=file)
        print(feed.export([root]), file=file)
    agentmart(home, "load")
    return cost(home, "otlp", lambda n: feed.export(map(span, range(spans + 14 * n, spans + 14 * n + 14))), 1, seconds)
