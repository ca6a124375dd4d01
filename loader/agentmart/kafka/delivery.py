"""Writes one partition's messages to the inbox, each exactly once however often it is offered.

A marker file holds the next offset to write. Under a lock, a delivery writes its draft, moves the marker, and only
then renames the draft into the inbox. Whoever comes next finishes a delivery that died between the last two steps.
"""

import fcntl
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.ingest.source import MESSAGES_SUFFIX
from agentmart.storage.disk import sync

_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")


class Message(NamedTuple):
    offset: int
    value: bytes | None


class Marker(NamedTuple):
    next_offset: int = 0
    last_checksum: int = 0
    file: str = ""


class Partition:
    def __init__(self, home: Home, stream: str, cluster: str, topic: str, number: int) -> None:
        self._name = f"{quote(cluster, safe='')}.{topic}.{number}"
        self._label = f"partition {number} of {topic}"
        self._state = home.data / "kafka" / stream / self._name
        self._folder = home.inbox / stream / "kafka"
        for folder in (self._state, self._folder):
            folder.mkdir(parents=True, exist_ok=True)

    def resume(self, end_offset: int) -> None:
        """Finishes an interrupted delivery. `end_offset` is where the broker says the partition ends."""
        with self._turn() as marker:
            if end_offset < marker.next_offset:
                raise self._replaced()

    def deliver(self, messages: list[Message]) -> int:
        """Returns how many were new. When it returns, they are on disk and their offsets may be committed."""
        with self._turn() as marker:
            for message in messages:
                if message.offset == marker.next_offset - 1 and _checksum(message) != marker.last_checksum:
                    raise self._replaced()
            # One consumer can be given a message twice, when a rebalance returns a partition to it.
            new = sorted({m.offset: m for m in messages if m.offset >= marker.next_offset}.values())
            if not new:
                return 0
            name = f"{self._name}.{new[0].offset:020}-{_checksum(new[0]):08x}{MESSAGES_SUFFIX}"
            marker = Marker(new[-1].offset + 1, _checksum(new[-1]), name)
            _write(self._draft(marker), b"".join(_line(message) for message in new))
            sync(self._folder)
            _write(self._state / "marker.new", json.dumps(marker).encode())
            (self._state / "marker.new").replace(self._state / "marker")
            sync(self._state)
            self._release(marker)
            return len(new)

    @contextmanager
    def _turn(self) -> Iterator[Marker]:
        with (self._state / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            path = self._state / "marker"
            marker = Marker(*json.loads(path.read_bytes())) if path.exists() else Marker()
            if self._draft(marker).exists():
                self._release(marker)
            yield marker

    def _draft(self, marker: Marker) -> Path:
        """Named for its first message, so a draft that never got its marker is overwritten by the next try."""
        return self._folder / f".{marker.file}.draft"

    def _release(self, marker: Marker) -> None:
        self._draft(marker).rename(self._folder / marker.file)
        sync(self._folder)

    def _replaced(self) -> AgentmartError:
        return AgentmartError(
            f"The offsets of {self._label} no longer hold the messages that were read there. If the topic was "
            f"made anew, delete {self._state} and use a new --group."
        )


def _line(message: Message) -> bytes:
    """Every message takes one line. A tombstone, or a blank message, becomes a null that the models reject."""
    return ((message.value or b"").translate(_ONE_LINE).strip() or b"null") + b"\n"


def _checksum(message: Message) -> int:
    return zlib.crc32(message.value or b"")


def _write(path: Path, data: bytes) -> None:
    path.write_bytes(data)
    sync(path)
