"""What the benchmarks share: homes, and the timing of whole processes."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import feed

BIN = Path(sys.executable).parent
ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_mb:,} MB peak"


def timed(*command: object, cwd: Path | None = None) -> Cost:
    started = time.monotonic()
    with TemporaryFile() as output:
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - started, os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read().decode()[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))


def agentmart(home: Path, *arguments: object) -> Cost:
    return timed(BIN / "agentmart", "--home", home, *arguments)


def new_home(home: Path) -> Path:
    """A home with default settings and the feed's prices."""
    (home / "seeds").mkdir(parents=True)
    rows = [("model", "provider", "input_price_per_1k", "output_price_per_1k")]
    rows += [(model, *price) for model, price in feed.PRICES.items()]
    (home / "seeds/dim_models.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    agentmart(home, "init")
    return home


def with_own_model(home: Path) -> Path:
    """Adds a published model of the user's, with a test."""
    (home / "models/team_costs.sql").write_text(
        "{{ config(materialized='table', meta={'publish': true}) }}\n"
        "select agent_id, sum(cost_usd) as cost_usd from {{ ref('agent_runs') }} group by agent_id\n"
    )
    tested = {"name": "team_costs", "columns": [{"name": "agent_id", "data_tests": ["unique"]}]}
    (home / "models/team_costs.yml").write_text(json.dumps({"models": [tested]}))
    agentmart(home, "load")
    return home


def memory_mb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def written_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/io").read_text().split()[3])


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file() and not file.is_symlink())


def peer(name: str, *arguments: object) -> list[str]:
    """The command for a peer, in the environment that `make bench` installs for it."""
    environment = ROOT / (".venv-flink" if name == "flink" else ".venv-peers") / "bin"
    settings = [f"PATH={environment}:{os.environ['PATH']}", "SPARK_LOCAL_IP=127.0.0.1"]
    return ["env", *settings, "python", str(ROOT / f"benchmarks/peers/{name}.py"), *map(str, arguments)]
