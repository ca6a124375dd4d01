"""Spans with prompts, as protobuf over HTTP: to our receiver, and to Arize Phoenix on its default SQLite."""

import base64
import http.client
import os
import re
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import feed
import freshness
from agentmart.home import Home
from agentmart.publish import marts
from harness import BIN, ROOT, memory_mb

SPANS = 500  # In a request. Each five make a run.
_MARK = b"\xfe\xed\xfa\xce"  # Starts every id, and gives way to the request's number.


def _bodies() -> Callable[[int], bytes]:
    """Twenty generated requests are reused, with new ids, and times that end now."""

    def marked(match: re.Match[str]) -> str:
        return match[1] + base64.b64encode(_MARK + bytes.fromhex(match[2])[4:]).decode()

    def template(line: str) -> tuple[bytes, np.ndarray]:
        text = re.sub(r"chatcmpl-\w{8}", "chatcmpl-<number>", re.sub(r'(Id": ")(\w+)', marked, line))
        body = Parse(text, ExportTraceServiceRequest()).SerializeToString()
        starts = [match.start() for match in re.finditer(rb"(?s)\x39.{7}\x18\x41.{7}\x18", body)]
        assert len(starts) == SPANS
        return body, np.add.outer(starts, [*range(1, 9), *range(10, 18)])  # The bytes of each span's two times.

    with TemporaryDirectory() as scratch:
        feed.write_spans(Path(scratch), 20 * SPANS, SPANS)
        templates = list(map(template, next(Path(scratch).glob("otlp/*")).read_text().splitlines()))

    def body(number: int) -> bytes:
        data, places = templates[number % 20]
        data = np.frombuffer(data, np.uint8).copy()
        times = data[places].view("<i8")
        data[places] = (times + (time.time_ns() - times.max())).view(np.uint8)
        return data.tobytes().replace(_MARK, (number + 1).to_bytes(4)).replace(b"<number>", b"%08x" % number)

    return body


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _serving(command: list[object], port: int, **settings: str) -> Iterator[tuple[int, Callable[[bytes], None]]]:
    """Yields the server's pid, and a function that returns once a body is acknowledged."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def send(body: bytes) -> None:
        while server.poll() is None:
            with suppress(OSError):
                connection.request("POST", "/v1/traces", body, {"Content-Type": "application/x-protobuf"})
                with connection.getresponse() as answer:
                    text = answer.read()
                if answer.status == 200:
                    return
                if answer.status not in (429, 503):
                    raise RuntimeError(f"{answer.status}: {text!r}")
            connection.close()
            time.sleep(0.2)
        raise RuntimeError(f"{command} ended")

    with subprocess.Popen(list(map(str, command)), env=os.environ | settings, **quiet) as server:
        try:
            send(b"")
            yield server.pid, send
        finally:
            server.terminate()


def _ours(home: Path):
    port = _free_port()
    return _serving([BIN / "agentmart", "watch", "--home", home, "--otlp-port", port], port)


def _most_a_second(send: Callable[[bytes], None], visible: Callable[[], int], spans: int) -> float:
    body, started = _bodies(), time.monotonic()
    for number in range(spans // SPANS):
        send(body(number))
    while visible() < spans:
        time.sleep(0.2)
    return spans / (time.monotonic() - started)


def most_of_agentmart(home: Path, spans: int) -> float:
    """Spans a second, sent as fast as they are taken, until all are in the marts."""
    with _ours(home) as (_, send), marts.connect(Home(home)) as con:
        return _most_a_second(send, lambda: 5 * con.execute(freshness.RUNS).fetchall()[0][0], spans)


def most_of_phoenix(folder: Path, spans: int) -> float:
    port = _free_port()
    settings = {"WORKING_DIR": folder, "HOST": "127.0.0.1", "PORT": port, "GRPC_PORT": _free_port()}
    settings |= dict.fromkeys(("TELEMETRY_ENABLED", "ALLOW_EXTERNAL_RESOURCES"), "false")
    command = [ROOT / ".venv-phoenix/bin/phoenix", "serve"]
    with (
        _serving(command, port, **{f"PHOENIX_{name}": str(value) for name, value in settings.items()}) as (_, send),
        closing(sqlite3.connect(folder / "phoenix.db")) as con,
    ):
        return _most_a_second(send, lambda: con.execute("select count(*) from spans").fetchone()[0], spans)


def steady(home: Path, rate: int, seconds: int) -> str:
    """The delay from each answer to BI, and the median memory of the daemon and its receiver in each fifth."""
    body, count, answered, memory = _bodies(), rate * seconds // SPANS, [], []
    with _ours(home) as (pid, send), freshness.watching(home, 0.05) as seen:
        processes = [pid, *map(int, subprocess.check_output(["pgrep", "-P", str(pid)]).split())]
        started = time.time()
        for number in range(count):
            time.sleep(max(0, started + number * SPANS / rate - time.time()))
            send(body(number))
            answered.append((time.time(), (number + 1) * SPANS // 5))
            if number % 10 == 0:
                memory.append(sum(map(memory_mb, processes)))
        reached = count * SPANS / (time.time() - started)
        fifths = [int(np.median(fifth)) for fifth in np.array_split(memory, 5)]
        return f"{reached:,.0f} taken a second; {freshness.delays(answered, seen)}; {fifths} MB, at most {max(memory)}"
