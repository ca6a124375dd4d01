"""Freshness: from a line being written, to a reader seeing it in the window mart."""

import bisect
import json
import os
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import feed
from agentmart.home import Home
from agentmart.publish import marts
from harness import BIN, peer

TICK = 0.1  # The feed writes one file a stream this often, since Spark cannot follow a growing one.
WARM_UP_SECONDS = 10  # From the start of the daemon. Spark is given three times as long.
STREAMS = ("agent_runs", "agent_traces")
FILTERED = (b"HEALTHCHECK", b"EVAL", b"started")
RUNS = "select coalesce(sum(total_traces), 0) from agent_performance_metrics"

Sightings = list[tuple[float, int]]  # A time, and the runs visible by then.


@dataclass
class Freshness:
    p50: float
    p95: float
    p99: float

    def __str__(self) -> str:
        return f"p50 {self.p50:.2f} s, p95 {self.p95:.3f} s, p99 {self.p99:.2f} s"


def _ticks(rate: int, seconds: int, late_percent: int, first: int) -> Iterator[tuple[dict[str, bytes], int]]:
    """Each tick's files and kept runs. One generated block is reused, with new ids and the current time."""
    size, block = round(rate * TICK / 2), 10
    templates = []
    for number in range(block):
        texts = {}
        for stream, key in zip(STREAMS, ("ts", "timestamp"), strict=True):
            records = [
                json.loads(line) for line in feed.lines(stream, feed.Shape(0), number * size, (number + 1) * size)
            ]
            for place, record in enumerate(records, number * size):
                is_late = place % 100 < late_percent
                record[key] = ("<old>" if is_late else "<now>") + record[key][10] + "<time>" + record[key][23:]
                record["trace_id"] = record["trace_id"][:24] + "<id>"
                if "event_id" in record:
                    record["event_id"] = record["event_id"][:8] + "<id>"
            texts[stream] = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()
        templates.append((texts, 2 * size - sum(text.count(word) for text in texts.values() for word in FILTERED)))
    for tick in range(round(seconds / TICK)):
        now = time.time()
        at, yesterday = datetime.fromtimestamp(now, UTC), datetime.fromtimestamp(now - 86_400, UTC)
        values = {"now": f"{at:%F}", "old": f"{yesterday:%F}", "time": f"{at:%T.%f}"[:12], "id": f"{first + tick:08x}"}
        texts, kept = templates[tick % block]
        for name, value in values.items():
            texts = {stream: text.replace(f"<{name}>".encode(), value.encode()) for stream, text in texts.items()}
        yield texts, kept


def _measure(inbox: Path, seen: Sightings, rate: int, warm_up: int, seconds: int, late_percent: int = 0) -> Freshness:
    written, total, started, run = [], 0, None, int(time.time()) * 10 % 16**8
    for tick, (texts, kept) in enumerate(_ticks(rate, warm_up + seconds, late_percent, run)):
        started = started or time.time()
        due = started + tick * TICK
        time.sleep(max(0, due - time.time()))
        for stream, text in texts.items():
            draft = inbox / stream / ".draft"
            draft.write_bytes(text)
            draft.rename(inbox / stream / f"live{run + tick:012}.jsonl")
        total += kept
        written.append((due, total))  # From when it was due, so that a starved writer hides no delay.
    return delays(written[round(warm_up / TICK) :], seen)


def delays(written: Sightings, seen: Sightings) -> Freshness:
    """Waits for the last of the runs."""
    deadline, total = time.time() + 120, written[-1][1]
    while not seen or seen[-1][1] < total:
        if time.time() > deadline:
            raise RuntimeError(f"only {seen[-1:]} of {total} runs arrived")
        time.sleep(0.1)
    if seen[-1][1] != total:
        raise RuntimeError(f"{seen[-1][1]} runs arrived, and {total} were written")
    counts = [count for _, count in seen]
    percentiles = statistics.quantiles([seen[bisect.bisect_left(counts, n)][0] - at for at, n in written], n=100)
    return Freshness(percentiles[49], percentiles[94], percentiles[98])


@contextmanager
def watching(home: Path, every: float) -> Iterator[Sightings]:
    """Polls the window mart on a held connection, for the runs that are added in the last two days."""
    runs = f"{RUNS} where window_start >= '{datetime.fromtimestamp(time.time() - 2 * 86_400, UTC).date()}'"
    seen: Sightings = []
    is_over = threading.Event()
    with marts.connect(Home(home)) as con:
        before = con.execute(runs).fetchall()[0][0]

        def read() -> None:
            while not is_over.wait(every):
                visible = con.execute(runs).fetchall()[0][0] - before
                seen.append((time.time(), visible))

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield seen
        finally:
            is_over.set()
            reader.join()


def of_agentmart(home: Path, rate: int, seconds: int, late_percent: int = 0) -> Freshness:
    command = [BIN / "agentmart", "watch", "--home", home]
    with watching(home, 0.02) as seen, subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        try:
            return _measure(home / "inbox", seen, rate, WARM_UP_SECONDS, seconds, late_percent)
        finally:
            daemon.terminate()


def of_spark(folder: Path, prices: Path, rate: int, seconds: int) -> Freshness:
    for stream in STREAMS:
        (folder / "inbox" / stream).mkdir(parents=True)
    command = peer("spark", "stream", folder / "inbox", folder / "checkpoints", prices)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    spark = subprocess.Popen(command, cwd=folder, text=True, start_new_session=True, **pipes)
    seen: Sightings = []
    reader = threading.Thread(
        target=lambda: seen.extend(tuple(json.loads(line)) for line in spark.stdout if line[0] == "[")
    )
    reader.start()
    try:
        while not (folder / "checkpoints").exists() and spark.poll() is None:
            time.sleep(0.2)
        return _measure(folder / "inbox", seen, rate, 3 * WARM_UP_SECONDS, seconds)
    finally:
        os.killpg(spark.pid, signal.SIGTERM)
        spark.wait()
        reader.join()
