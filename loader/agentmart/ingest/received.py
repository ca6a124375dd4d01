"""The files that the receiver writes to the inbox, one for each request. They go as soon as they are loaded."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from agentmart.home import Home
from agentmart.storage.disk import write_whole

SUFFIX = ".received"
_RECEIVED_STREAMS = ("agent_runs", "otlp")


def folder(home: Home, stream: str) -> Path:
    return home.inbox / stream / "received"


def write(home: Home, stream: str, lines: bytes) -> None:
    """Returns once they are on disk. A body that is sent again has the same `identity`, unless it is of one record."""
    is_provable = stream != "otlp" and len(set(lines.splitlines())) > 1
    identity = hashlib.sha256(lines).hexdigest()[:32] if is_provable else uuid4().hex
    write_whole(folder(home, stream) / f"{time.time_ns()}.{identity}{SUFFIX}", lines, mode=0o600)


def identity(name: str) -> str:
    return name.partition(".")[2]


def has_our_lines(path: str) -> bool:
    """The receiver writes each export anew as a line, whereas run records keep their sender's bytes."""
    return path.endswith(SUFFIX) and os.path.dirname(path).endswith("/otlp/received")


def files(home: Home) -> Iterator[tuple[str, str, os.stat_result]]:
    """The stream, path and state of each, and of each draft."""
    for stream in _RECEIVED_STREAMS:
        with suppress(FileNotFoundError), os.scandir(folder(home, stream)) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    if SUFFIX in entry.name:
                        yield stream, entry.path, entry.stat()
