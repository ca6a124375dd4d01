"""The HTTP server. `process.py` runs it as a module, so that decoding never holds the daemon's interpreter."""

import asyncio
import hmac
import json
import logging
import os
import resource
import signal
import socket
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from aiohttp import web
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]

from agentmart.errors import explain
from agentmart.home import Home
from agentmart.ingest import received
from agentmart.receiver import bodies
from agentmart.receiver.bodies import JSON, LINES, PROTOBUF, Refusal
from agentmart.receiver.process import TOKEN
from agentmart.storage import disk

# Each path's stream, and the content types that it takes.
PATHS = {"/v1/traces": ("otlp", (PROTOBUF, JSON)), "/v1/runs": ("agent_runs", (LINES, "application/jsonl"))}
# Larger bodies wait on disk, and are decoded one by one in a process of their own.
SMALL_BYTES = 4 << 20
BODY_SECONDS = 30
MOST_WAITING_BYTES, MOST_WAITING_FILES = 4 << 30, 100_000
RETRY_SECONDS = 2  # The SDKs give up after ten in all.


class Server:
    def __init__(self, home: Home) -> None:
        self._home = home
        home.private.mkdir(mode=0o700, exist_ok=True)
        self._token = os.fsencode(os.environ.get(TOKEN, "").strip())
        self._large_decoder = asyncio.Lock()
        self._is_backlog_long = False
        self._reported: dict[int, float] = {}

    async def answer(self, request: web.BaseRequest) -> web.Response:
        kind = PROTOBUF if request.content_type == PROTOBUF else JSON
        try:
            await self._take(request)
        except Refusal as refusal:
            self._report(refusal)
            message = str(refusal)
            body = Status(message=message).SerializeToString() if kind == PROTOBUF else json.dumps({"message": message})
            headers = {
                401: {"WWW-Authenticate": "Bearer"},
                405: {"Allow": "POST"},
                503: {"Retry-After": f"{RETRY_SECONDS}"},
            }
            return web.Response(
                status=refusal.status, body=body, content_type=kind, headers=headers.get(refusal.status)
            )
        return web.Response(body=b"" if kind == PROTOBUF else b"{}", content_type=kind)

    async def watch_backlog(self) -> None:
        def is_long() -> bool:
            sizes = [stat.st_size for _, _, stat in received.files(self._home)]
            return len(sizes) > MOST_WAITING_FILES or sum(sizes) > MOST_WAITING_BYTES

        while True:
            with suppress(OSError):
                self._is_backlog_long = await asyncio.to_thread(is_long)
            await asyncio.sleep(1)

    async def _take(self, request: web.BaseRequest) -> None:
        stream, is_gzip = self._admit(request)
        kind = request.content_type if stream == "otlp" else LINES
        try:
            with SpooledTemporaryFile(SMALL_BYTES, dir=str(self._home.private)) as body:
                await self._read(request, body)
                lines = await self._decode(body, kind, is_gzip)
            if lines:
                await asyncio.to_thread(received.write, self._home, stream, lines)
        except OSError as error:
            raise Refusal(503, f"cannot store the body: {explain(OSError(error.strerror or error))}") from None

    def _admit(self, request: web.BaseRequest) -> tuple[str, bool]:
        """The request's stream and whether it is compressed, if its headers give no reason to refuse it."""
        headers = request.headers
        if "Origin" in headers:  # A browser sends it with every POST.
            raise Refusal(403, "web pages may not post here")
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        if self._token and not (scheme.lower() == "bearer" and hmac.compare_digest(os.fsencode(token), self._token)):
            raise Refusal(401, f"send the value of {TOKEN} as `Authorization: Bearer ...`")
        if (path := "/" + request.path.strip("/")) not in PATHS:
            raise Refusal(404, f"only {' and '.join(PATHS)} are served. Logs and metrics are not taken")
        if request.method != "POST":
            raise Refusal(405, "only POST is served")
        stream, kinds = PATHS[path]
        if request.content_type not in kinds:
            raise Refusal(415, f"the Content-Type for {path} must be {' or '.join(kinds)}")
        if (encoding := headers.get("Content-Encoding", "").lower()) not in ("", "identity", "gzip"):
            raise Refusal(415, "the only Content-Encoding is gzip")
        if (request.content_length or 0) > bodies.MOST_BYTES:
            raise Refusal(*bodies.TOO_LARGE)
        if disk.is_full(self._home.root):
            raise Refusal(503, "the disk is full")
        if self._is_backlog_long:
            raise Refusal(503, "too much is waiting to be loaded")
        return stream, encoding == "gzip"

    async def _read(self, request: web.BaseRequest, body: IO[bytes]) -> None:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                if request.headers.get("Expect", "").lower() == "100-continue":
                    await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                async for part in request.content.iter_any():
                    if body.tell() + len(part) > bodies.MOST_BYTES:
                        raise Refusal(*bodies.TOO_LARGE)
                    body.write(part)
        except TimeoutError:  # Not 408, which exporters do not retry.
            raise Refusal(503, f"the body did not arrive within {BODY_SECONDS} seconds") from None

    async def _decode(self, body: IO[bytes], kind: str, is_gzip: bool) -> bytes:
        if body.tell() <= SMALL_BYTES:
            body.seek(0)
            try:
                return await asyncio.to_thread(bodies.to_lines, body.read(), kind, is_gzip, SMALL_BYTES)
            except Refusal as refusal:
                if refusal.status != 413:
                    raise
        descriptor = body.fileno()  # That moves it to disk.
        body.flush()
        os.lseek(descriptor, 0, os.SEEK_SET)
        async with self._large_decoder:
            command = (sys.executable, "-P", "-m", bodies.__name__, kind, *["gzip"] * is_gzip)
            process = await asyncio.create_subprocess_exec(*command, stdin=descriptor, stdout=PIPE, stderr=DEVNULL)
            output, _ = await process.communicate()
        if process.returncode == 2:
            raise Refusal(*json.loads(output))
        if process.returncode:
            raise Refusal(413, "the body takes too much memory to decode. Send smaller batches")
        return output

    def _report(self, refusal: Refusal) -> None:
        """The daemon logs each line. Exporters of logs and metrics would fill the log with 404s."""
        if time.monotonic() >= self._reported.get(refusal.status, 0):
            self._reported[refusal.status] = time.monotonic() + (86_400 if refusal.status == 404 else 60)
            with suppress(OSError):
                print(f"answered {refusal.status}: {refusal}", flush=True)


async def _serve(home: Home, listeners: list[socket.socket]) -> None:
    """Until stdin ends, as it does however the daemon ends."""
    server, has_ended = Server(home), asyncio.Event()
    asyncio.get_running_loop().add_reader(sys.stdin, has_ended.set)
    http = web.Server(server.answer, access_log=None, auto_decompress=False, keepalive_timeout=120)
    runner = web.ServerRunner(http, shutdown_timeout=2)
    await runner.setup()
    for listener in listeners:
        await web.SockSite(runner, listener, backlog=1024).start()
    watching = asyncio.create_task(server.watch_backlog())
    await has_ended.wait()
    asyncio.get_running_loop().remove_reader(sys.stdin)
    watching.cancel()
    await runner.cleanup()


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    logging.disable()  # aiohttp quotes a malformed request, which may hold the token.
    with suppress(ValueError, OSError):  # Each idle connection takes a descriptor.
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    asyncio.run(_serve(Home.at(sys.argv[1]), [socket.socket(fileno=int(number)) for number in sys.argv[2:]]))
