"""A home to test in, driven as users drive it."""

import http.client
import io
import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import chdir, closing, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from click.testing import CliRunner
from pyarrow import parquet

from agentmart.cli import main
from agentmart.load import load
from agentmart.monitoring.status import status
from agentmart.pipeline import Pipeline
from agentmart.publish import marts
from agentmart.storage.sql import records

REPO = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
SOAK = bool(os.environ.get("AGENTMART_SOAK"))
NO_TESTS = ("--exclude-resource-type", "test", "--exclude-resource-type", "unit_test")
COUNTS = "input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens"
PRICE_HEADER = "model,provider,input_price_per_1k,output_price_per_1k"


def run(**fields):
    return {"ts": "2026-10-09 11:00:00", "agent": "a"} | fields


def event(**fields):
    return {
        "timestamp": "2026-10-09T11:00:00Z",
        "tenant_id": "t",
        "agent_id": "a",
        "action": "completed",
    } | fields


def jsonl(*items):
    return "".join((item if isinstance(item, str) else json.dumps(item)) + "\n" for item in items).encode()


def numbered(start, stop):
    """Records with no ids, which nothing but the loader can keep from counting twice."""
    return jsonl(*(run(input_tokens=number) for number in range(start, stop)))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def post(port, path, body, kind, method="POST", **headers):
    """The answer, with its `body` read."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(
            method, path, body, {"Content-Type": kind} | {k.replace("_", "-"): v for k, v in headers.items()}
        )
        answer = connection.getresponse()
        answer.body = answer.read()
        return answer


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


@contextmanager
def steady_feed(site, burst=0):
    """Appends numbered records to one file, cut mid-line, until the block ends. Yields a count of them.

    After each 3 seconds, or 20 in a soak, it writes a `burst` of records ten times over.
    """
    stop, count, period = threading.Event(), 0, 1000 if SOAK else 150

    def write():
        nonlocal count
        with (site.runs / "feed.log").open("ab", buffering=0) as file:
            for turn in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
                size = burst if burst and -turn % period < 10 else 10
                data = numbered(count, count + size)
                for part in (data[:-25], data[-25:]):
                    file.write(part)
                    time.sleep(0.01)
                count += size

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield lambda: count
    finally:
        stop.set()
        thread.join()


def older_client():
    """The environment in which Python imports DuckDB 1.5, which `make test` installs."""
    return os.environ | {"PYTHONPATH": str(BIN.parent / "clients/1.5")}


def core_cycle(site):
    """As the daemon does under load: the other marts fall behind."""
    with closing(Pipeline(site.home)) as pipeline:
        pipeline.intake.scan()
        pipeline.intake.load()
        pipeline.update(core_only=True)


def marts_of(site):
    """Every published row, but for what tells when or in which order it was loaded."""
    names = set(site.column("show tables")) - {"record_counts", "unread_fields", "model_prices"}
    return {name: site.rows(f"select columns(lambda c: c <> 'loaded_at') from {name} order by all") for name in names}


def files_holding(folder, text):
    """By their bytes, which include free blocks and logs, and by their rows, which compression could hide."""

    def rows(path):
        if path.suffix == ".parquet":
            return parquet.ParquetFile(path).read().to_pylist()
        if path.suffix != ".duckdb":
            return []
        with TemporaryDirectory() as scratch, duckdb.connect(shutil.copy(path, scratch), read_only=True) as con:
            names = con.execute("select schema_name || '.' || table_name from duckdb_tables()").fetchall()
            return [con.execute(f"from {name}").fetchall() for (name,) in names if "raw.list_" not in name]

    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if text.encode() in path.read_bytes() or text in repr(rows(path))]


def dbt_succeeded(result):
    assert result.returncode == 0, result.stdout + result.stderr
    assert "WARNING" not in result.stdout, result.stdout
    return True


class Site:
    def __init__(self, home):
        self.home, self.root = home, home.root
        self.runs = home.inbox / "agent_runs"
        self.log = home.root.parent / "daemon.log"
        self.port = None
        self._files = 0
        self._daemons = []

    def drop(self, *items, stream="agent_runs"):
        self._files += 1
        path = self.home.inbox / stream / f"drop{self._files:04}.jsonl"
        path.write_bytes(jsonl(*items))
        return path

    def load(self, *items, stream="agent_runs"):
        if items:
            self.drop(*items, stream=stream)
        return load(self.home)

    def seed(self, name, *lines):
        (self.home.seeds / f"{name}.csv").write_text("\n".join(lines) + "\n")

    def set_vars(self, **values):
        path = self.root / "dbt_project.yml"
        path.write_text(path.read_text().rpartition("\nvars:")[0] + f"\nvars: {json.dumps(values)}\n")

    def rows(self, sql):
        with marts.connect(self.home) as con:
            return con.execute(sql).fetchall()

    def dicts(self, sql):
        with marts.connect(self.home) as con:
            return records(con, sql)

    def column(self, sql):
        return [row[0] for row in self.rows(sql)]

    def value(self, sql):
        return self.rows(sql)[0][0]

    def numbers(self):
        return self.column("select input_tokens from agent_runs order by 1")

    def everything(self):
        return {name: self.rows(f"from {name} order by all") for name in self.column("show tables")}

    def status(self):
        return status(self.home)

    def cli(self, *arguments):
        return CliRunner().invoke(main, ["--home", str(self.root), *map(str, arguments)], catch_exceptions=False)

    def process(self, *arguments):
        command = [BIN / "agentmart", *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=1800)

    def dbt(self, *arguments):
        """In this process, as an orchestrator runs it, which saves seconds of imports."""
        from dbt.cli.main import dbtRunner

        with chdir(self.root), redirect_stdout(io.StringIO()) as output:
            result = dbtRunner().invoke(["--no-use-colors", *map(str, arguments)])
        return subprocess.CompletedProcess(arguments, int(not result.success), output.getvalue(), str(result.exception))

    def dbt_process(self, *arguments, cwd=None):
        command = [BIN / "dbt", "--no-use-colors", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd or self.root, capture_output=True, text=True, timeout=1800)

    def watch(self, *options):
        with self.log.open("a") as log:
            started = log.tell()
            command = [BIN / "agentmart", "watch", "--home", self.root, "--max-delay", "0.3", *options]
            daemon = subprocess.Popen(command, stderr=log)
        self._daemons.append(daemon)
        wait_for(lambda: b"watching" in self.log.read_bytes()[started:])
        return daemon

    def receive(self, *options):
        """Starts a daemon that receives on `self.port`."""
        self.port = self.port or free_port()
        return self.watch("--otlp-port", str(self.port), *options)

    def kill_daemons(self):
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()
