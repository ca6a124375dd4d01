"""`watch --otlp-port`, as a real process that is sent real requests."""

import gzip
import http.client
import itertools
import json
import os
import random
import resource
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import recording
from agentmart.ingest import otlp, received
from agentmart.receiver.bodies import JSON, LINES, PROTOBUF
from agentmart.storage import locks
from spans import agent, chat, export, span, to_protobuf
from support import SOAK, free_port, jsonl, numbered, post, run, wait_for

TRACES, RUNS = "/v1/traces", "/v1/runs"
ON_LINUX = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="looks into another process, which needs Linux")


def call(number, **more):
    """A trace of one call, with `number` tokens."""
    return span(1, None, chat(number, more=more), trace=number)


def server_of(daemon):
    (pid,) = wait_for(
        lambda: [pid for t in Path(f"/proc/{daemon.pid}/task").glob("*/children") for pid in t.read_text().split()]
    )
    return int(pid)


def test_protobuf_becomes_the_json_that_protobuf_itself_writes():
    values = [
        *({"stringValue": ""}, {"boolValue": False}, {"intValue": str(-(2**63))}, {"doubleValue": "NaN"}, {}),
        *({"doubleValue": 0.1}, {"bytesValue": "AP8="}, {"arrayValue": {"values": [{"stringValue": "é\n😀"}]}}),
        {"kvlistValue": {"values": [{"key": "k", "value": {"intValue": "0"}}]}},
    ]
    odd = span(2, 1, kind=3, flags=257, links=[{"traceId": "ab" * 16}]) | {
        "attributes": [{"key": f"k{n}", "value": value} for n, value in enumerate(values)]
    }
    requests = [ExportTraceServiceRequest.FromString(to_protobuf(export(odd)))]
    requests += [ExportTraceServiceRequest.FromString(to_protobuf(e)) for e in recording.replay("mastra")["exports"]]
    for request in requests:
        (line,) = otlp.lines_of_protobuf(request.SerializeToString()).splitlines()
        again = ExportTraceServiceRequest.FromString(to_protobuf(json.loads(line, parse_constant=pytest.fail)))
        assert MessageToDict(again) == MessageToDict(request)
        assert all(len(s["traceId"]) == 32 for s in json.loads(line)["resourceSpans"][0]["scopeSpans"][0]["spans"])


def test_every_form_is_loaded_once_and_its_file_removed(site):
    site.receive()
    port, cut = site.port, to_protobuf(export(call(5, prompt="cut XXX"))).replace(b"XXX", b"\xed\xa0\xbd")
    long = export(*(call(number, prompt="p" * 100_000) for number in range(100, 200)))
    for path, body, kind, is_gzip in [
        (TRACES, to_protobuf(export(call(1))), PROTOBUF, False),
        (TRACES, to_protobuf(export(call(2))), PROTOBUF, True),
        (TRACES, json.dumps(export(call(3, prompt="cut \ud83d")), indent=2).encode(), JSON, False),
        (f"/{TRACES}/", json.dumps(export(None, call(4))).encode(), JSON, True),
        (TRACES, cut, PROTOBUF, False),
        (TRACES, to_protobuf(long), PROTOBUF, True),
        (TRACES, b"", PROTOBUF, False),
        (TRACES, b"{}", JSON, False),
        (RUNS, b"\xef\xbb\xbf" + numbered(6, 8) + b"[{oops\n" + numbered(8, 9).strip(), LINES, True),
    ] * 2:  # As a client does that missed the answer.
        encoding = {"Content_Encoding": "gzip"} if is_gzip else {}
        answer = post(port, path, gzip.compress(body, 1) if is_gzip else body, f"{kind}; charset=utf-8", **encoding)
        expected = (PROTOBUF, b"") if kind == PROTOBUF else (JSON, b"{}")
        assert (answer.status, answer.getheader("Content-Type"), answer.body) == (200, *expected)
    for _ in range(2):  # One equal record is no proof of a copy.
        assert post(port, RUNS, numbered(9, 10), LINES).status == 200
    wait_for(lambda: site.numbers() == [*range(1, 10), 9, *range(100, 200)] and not list(received.files(site.home)))
    wait_for(lambda: site.status()["records"]["rejected"] == 3)


def test_refusals_name_their_cause_and_cost_other_clients_nothing(site, monkeypatch):
    unguarded = site.process("watch", "--otlp-port", free_port(), "--otlp-host", "0.0.0.0")
    assert (unguarded.returncode, "AGENTMART_OTLP_TOKEN" in unguarded.stderr) == (1, True)
    monkeypatch.setenv("AGENTMART_OTLP_TOKEN", "s3cret-token")
    site.receive()
    port, token, good = site.port, {"Authorization": "Bearer s3cret-token"}, to_protobuf(export(call(1)))
    zipped = token | {"Content_Encoding": "gzip"}
    slow = [socket.create_connection(("127.0.0.1", port)) for _ in range(100)]
    head = f"POST {TRACES} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer s3cret-token\r\nContent-Type: {PROTOBUF}\r\n"
    for number, client in enumerate(slow):
        client.sendall(
            (head + ["Content-Length: 999\r\n\r\nabc", "Content-Le", "bad\0 header\r\n\r\n"][number % 3]).encode()
        )
    for client in slow[:30:3]:
        client.close()
    slow += [socket.create_connection(("127.0.0.1", port)) for _ in range(6)]
    for client in slow[-6:]:
        client.sendall(f"{head}Content-Length: 6000000\r\n\r\n".encode() + bytes(5_000_000))
    for status, cause, path, body, kind, headers in [
        (401, "Bearer", TRACES, good, PROTOBUF, {}),
        (401, "Bearer", RUNS, b"{}", LINES, {"Authorization": "Bearer s3cret"}),
        (403, "web pages", TRACES, good, PROTOBUF, token | {"Origin": "http://localhost"}),
        (404, "Logs and metrics", "/v1/logs", good, PROTOBUF, token),
        (404, "Logs and metrics", "/v1/metrics", b"{}", JSON, token),
        (405, "POST", TRACES, None, JSON, token | {"method": "GET"}),
        (415, LINES, RUNS, numbered(0, 1), "text/plain", token),
        (415, "gzip", TRACES, good, PROTOBUF, token | {"Content_Encoding": "br"}),
        (400, "not an OTLP export", TRACES, good[:-3], PROTOBUF, token),
        (400, "not an OTLP export", TRACES, b"[" * 100_000, JSON, token),
        (400, "must be an array", TRACES, b'{"resourceSpans": [{"scopeSpans": 1}]}', JSON, token),
        (400, "scopeSpans", TRACES, b'{"resourceSpans": [{"spans": [{}]}]}', JSON, token),
        (400, "scopeSpans", TRACES, b'{"resourceSpans": [{"scope_spans": [{"spans": [{}]}]}]}', JSON, token),
        (400, "/v1/runs", TRACES, jsonl(run()), JSON, token),
        (400, "not an OTLP export", TRACES, b"x" * 5_000_000, JSON, token),
        (400, "gzip", RUNS, gzip.compress(numbered(0, 99))[:-9], LINES, zipped),
        (413, "64 MiB", TRACES, gzip.compress(bytes(65 << 20), 1), PROTOBUF, zipped),
        (413, "64 MiB", RUNS, bytes(65 << 20), LINES, token),
        (413, "64 MiB", RUNS, itertools.repeat(bytes(1 << 20), 65), LINES, token),
    ]:
        answer = post(port, path, body, kind, **headers)
        message = Status.FromString(answer.body).message if kind == PROTOBUF else json.loads(answer.body)["message"]
        assert (answer.status, cause in message) == (status, True), message
    assert post(port, TRACES, good, PROTOBUF, **token).status == 200
    wait_for(site.numbers)
    assert "did not arrive" not in site.log.read_text()  # Nothing waited for the slow ones to time out.
    for client in slow:
        client.close()
    assert (site.numbers(), site.status()["records"]["rejected"]) == ([1], 0)
    assert "answered 401" in site.log.read_text()
    assert "s3cret" not in site.log.read_text()


@ON_LINUX
def test_it_accepts_while_the_warehouse_is_held_and_asks_for_a_retry_when_it_cannot(site):
    daemon = site.receive()

    def send(number):
        return post(site.port, RUNS, numbered(number, number + 1), LINES)

    with locks.turn(site.home):
        assert send(0).status == 200
        ((_, path, stat),) = received.files(site.home)
        assert stat.st_mode & 0o077 == 0
        with Path(path).with_name(".long.received.draft").open("wb") as backlog:
            backlog.truncate(5 << 30)
        time.sleep(1.2)
        answer = send(99)
        assert (answer.status, answer.getheader("Retry-After"), b"waiting" in answer.body) == (503, "2", True)
        os.utime(backlog.name, (0, 0))  # As a killed receiver left it.
    wait_for(lambda: send(1).status == 200)
    resource.prlimit(server_of(daemon), resource.RLIMIT_FSIZE, (10, resource.RLIM_INFINITY))
    answer = send(99)
    assert (answer.status, answer.getheader("Retry-After"), b"disk is full" in answer.body) == (503, "2", True)
    os.kill(server_of(daemon), signal.SIGKILL)
    assert send(2).status == 200
    wait_for(lambda: site.numbers() == [0, 1, 2])
    server = server_of(daemon)
    daemon.terminate()
    assert (daemon.wait(30), Path(f"/proc/{server}").exists()) == (0, False)


@ON_LINUX
@pytest.mark.soak
def test_every_acknowledged_span_counts_once_through_kills(site):
    rng, is_over, numbers = random.Random(4), threading.Event(), itertools.count(1)
    site.port = free_port()

    def client():
        """Sends each trace until it is acknowledged, but gives up on one in ten."""
        acknowledged = []
        while not is_over.is_set():
            number = next(numbers)
            spans = [span(2, 1, chat(number), trace=number), span(1, None, agent("a"), trace=number)]
            while not is_over.wait(0.02):
                with suppress(OSError, http.client.HTTPException):
                    if post(site.port, TRACES, json.dumps(export(*spans)), JSON).status == 200:
                        acknowledged.append(number)
                        break
                if number % 10 == 0:
                    break
        return acknowledged

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(client) for _ in range(4)]
        try:
            for _ in range(100 if SOAK else 3):
                daemon = site.receive()
                time.sleep(rng.uniform(0.5, 1.5))
                for pid in rng.sample([daemon.pid, server_of(daemon)], rng.randint(1, 2)):
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                daemon.kill()
                daemon.wait()
        finally:
            is_over.set()
    acknowledged = {number for each in clients for number in each.result()}
    site.load()
    found = site.numbers()
    print(f"{len(acknowledged):,} traces were acknowledged, and {len(found):,} loaded")
    assert len(found) == len(set(found)) == site.value("select count(*) from model_calls")
    assert set(found) >= acknowledged != set()
