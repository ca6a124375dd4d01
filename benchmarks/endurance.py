"""A daemon left running: memory and file sizes over 5,000 cycles, and the cost of 100,000 old files. Linux only."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import feed
from agentmart.home import Home
from agentmart.publish import marts
from harness import BIN, agentmart, cpu_seconds, memory_mb, new_home, size_of

CYCLES = int(sys.argv[1]) if len(sys.argv) > 1 else 5000


def run_cycles(home: Path, first: int, count: int) -> float:
    """Writes one record at a time, and waits to see it in BI. Returns the median wait."""
    waits = []
    lines = feed.lines("agent_runs", feed.Shape(0), first, first + count)
    with marts.connect(Home(home)) as con, (home / "inbox/agent_runs/live.log").open("a") as log:
        for line in lines:
            before, started = con.execute("select count(*) from agent_runs").fetchall(), time.monotonic()
            log.write(line.replace("HEALTHCHECK", "OK").replace("EVAL", "OK") + "\n")
            log.flush()
            while con.execute("select count(*) from agent_runs").fetchall() == before:
                time.sleep(0.02)
            waits.append(time.monotonic() - started)
    return statistics.median(waits)


def observe(home: Path, cycles: int, step: int) -> None:
    with subprocess.Popen(
        [BIN / "agentmart", "watch", "--home", home, "--max-delay", "0"], stderr=subprocess.DEVNULL
    ) as daemon:
        try:
            for done in range(step, cycles + 1, step):
                wait = run_cycles(home, 10**7 + done, step)
                print(
                    f"{done:6,} cycles: median wait {wait:.3f} s, memory {memory_mb(daemon.pid)} MB, "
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
    print("100,000 old files")
    crowded = new_home(Path(scratch) / "crowded")
    feed.write(crowded / "inbox", feed.Shape(100_000, per_file=1))
    agentmart(crowded, "load")
    observe(crowded, 200, 200)
    print("An empty home")
    observe(new_home(Path(scratch) / "empty"), CYCLES, CYCLES // 10)
