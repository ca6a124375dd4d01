"""Turns a request's body into lines for the inbox. Run as a module, it does that from stdin to stdout."""

import codecs
import gzip
import io
import json
import re
import resource
import sys
import zlib
from contextlib import suppress

from google.protobuf.message import DecodeError

from agentmart.ingest import otlp

PROTOBUF, JSON, LINES = "application/x-protobuf", "application/json", "application/x-ndjson"
MOST_BYTES = 64 << 20  # Before gzip, and after.
_MOST_MEMORY = 2 << 30
_SOME_SPAN = rb'"spans"\s*:\s*\[?\s*\{'


class Refusal(Exception):
    """Its message goes to the client and to the log, so it quotes nothing of the request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


TOO_LARGE = 413, f"the body is over {MOST_BYTES >> 20} MiB, before or after gzip. Send smaller batches"


def to_lines(body: bytes, kind: str, is_gzip: bool, most_bytes: int) -> bytes:
    if is_gzip:
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(most_bytes + 1)
        except OSError, EOFError, zlib.error:
            raise Refusal(400, "the body is not whole gzip data") from None
    if len(body) > most_bytes:
        raise Refusal(*TOO_LARGE)
    if kind == LINES:  # The models reject a bad line, and keep its neighbours.
        body = body.removeprefix(codecs.BOM_UTF8).strip()
        return body and body + b"\n"
    try:
        if kind == PROTOBUF:
            return otlp.lines_of_protobuf(body)
        export = json.loads(body.decode("utf-8-sig", "replace"))
        lines = b"".join(otlp.to_lines(export))
        if not lines and export and ("resourceSpans" not in export or re.search(_SOME_SPAN, body)):
            raise ValueError("it has no resourceSpans with scopeSpans. Run records go to /v1/runs")
    except (DecodeError, ValueError, RecursionError) as error:
        raise Refusal(400, f"the body is not an OTLP export of traces in {kind}: {error}") from None
    return lines


if __name__ == "__main__":
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    try:
        sys.stdout.buffer.write(to_lines(sys.stdin.buffer.read(), sys.argv[1], "gzip" in sys.argv[2:], MOST_BYTES))
    except Refusal as refusal:
        print(json.dumps([refusal.status, str(refusal)]))
        sys.exit(2)
