"""A daemon left running: memory and file sizes over many cycles, and the cost of 100,000 old files. Linux only."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import feed
from agentmart.home import Home
from agentmart.publish import marts
from harness import BIN, agentmart, cpu_seconds, memory_mb, new_home, size_of

CYCLES = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000


def cycles_run(home: Path) -> Iterator[int]:
    """Writes 20 records a second, so that one cycle follows another. Yields how many BI shows, every 2 seconds."""
    with marts.connect(Home(home)) as con, (home / "inbox/agent_runs/live.log").open("a") as log:
        for low in count(10**7, 40):
            yield con.execute("select count(distinct loaded_at) from agent_runs").fetchall()[0][0]
            for line in feed.lines("agent_runs", feed.Shape(0), low, low + 40):
                print(line, file=log, flush=True)
                time.sleep(0.05)


def observe(home: Path, cycles: int, step: int) -> None:
    with subprocess.Popen(
        [BIN / "agentmart", "watch", "--home", home, "--max-delay", "0"], stderr=subprocess.DEVNULL
    ) as daemon:
        try:
            progress = cycles_run(home)
            first = next(progress)
            for done in range(step, cycles + 1, step):
                started, memory = time.monotonic(), [memory_mb(daemon.pid)]
                while next(progress) < first + done:
                    memory.append(memory_mb(daemon.pid))
                print(
                    f"{done:6,} cycles: {(time.monotonic() - started) / step:.3f} s each, "
                    f"memory {statistics.median(memory):.0f} MB and at most {max(memory)}, "
                    f"warehouse {size_of(home / 'data/private') >> 20} MB, "
                    f"published file {size_of((home / 'data/published/current.duckdb').resolve()) >> 20} MB",
                    flush=True,
                )
            time.sleep(35)  # Until the other marts have caught up.
            before = cpu_seconds(daemon.pid)
            time.sleep(200)
            print(f"idle: {(cpu_seconds(daemon.pid) - before) / 200:.2%} of a core", flush=True)
        finally:
            daemon.terminate()


with TemporaryDirectory() as scratch:
    print("An empty home")
    observe(new_home(Path(scratch) / "empty"), CYCLES, CYCLES // 10)
    print("100,000 old files")
    crowded = new_home(Path(scratch) / "crowded")
    feed.write(crowded / "inbox", feed.Shape(100_000, per_file=1))
    agentmart(crowded, "load")
    observe(crowded, 200, 200)
