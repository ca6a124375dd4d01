"""Writes one partition's messages to the inbox, each exactly once however often it is offered.

A marker file holds the next offset to write. Under a lock, a delivery writes its draft, moves the marker, and only
then renames the draft into the inbox. Whoever comes next finishes a delivery that died between the last two steps.

A topic that is deleted and made again starts its offsets anew, so each topic id has its own marker. A home of
storage format 1 may hold a `marker.new` that a kill left, which is no marker.
"""

import fcntl
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from google.protobuf.message import DecodeError

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.ingest import otlp
from agentmart.ingest.source import MESSAGES_SUFFIX
from agentmart.storage.disk import sync, write_whole

_AFTER_FIRST_OFFSET = r"(?<=-\d{20})-\d+-\w+\.kafka$"
_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")


class Message(NamedTuple):
    offset: int
    value: bytes | None


class Marker(NamedTuple):
    next_offset: int = 0
    last_checksum: int | None = None
    file: str = ""
    leads: bool = False  # The group's offset may be ahead of what this home has, and is not to be trusted.
    is_restored: bool = False  # It is from a backup, and the home may have files from after that.
    skipped: Sequence[Sequence[int]] = ()  # Those files' offsets, each from one to before another.


class Partition:
    def __init__(self, home: Home, stream: str, name: str, topic_id: str) -> None:
        """`name` is of the cluster, the topic and the partition. `topic_id` is empty if the broker gives none."""
        self._stream, self._name, self._topic_id = stream, name, topic_id
        self._state = home.data / "kafka" / stream / name
        self._marker = self._state / f"marker{topic_id and '.'}{topic_id}"
        self._folder = home.inbox / stream / "kafka"
        for folder in (self._state, self._folder):
            folder.mkdir(parents=True, exist_ok=True)

    @classmethod
    def all_of(cls, home: Home) -> list[Partition]:
        paths = sorted(home.data.glob("kafka/*/*/marker*"))
        return [cls(home, path.parts[-3], path.parts[-2], path.suffix[1:]) for path in paths if path.suffix != ".new"]

    def resume(self, end_offset: int | None, loaded_names: Callable[[], list[str]]) -> Marker:
        """Finishes an interrupted delivery. `end_offset` is where the broker says the partition ends."""
        with self._turn() as marker:
            is_restored = marker.is_restored
        # The inbox first, since a file leaves it only once it is loaded. Unlocked, since a backup locks the other way.
        held = [*self._in_inbox(), *self._offsets_in(loaded_names())] if is_restored else []
        with self._turn() as marker:
            if end_offset is not None and end_offset < marker.next_offset:
                raise self._replaced()
            self._save(marker := _skipping(marker, held) if marker.is_restored else marker)
            return marker

    def deliver(self, messages: list[Message]) -> None:
        """When it returns, they are on disk and their offsets may be committed."""
        with self._turn() as marker:
            for message in messages:
                if message.offset == marker.next_offset - 1 and marker.last_checksum not in (None, _checksum(message)):
                    raise self._replaced()
            # One consumer can be given a message twice, when a rebalance returns a partition to it.
            new = sorted({m.offset: m for m in messages if m.offset >= marker.next_offset}.values())
            for start, end in marker.skipped:
                new = [message for message in new if not start <= message.offset < end]
            if not new:
                return
            end = new[-1].offset + 1
            offsets = f"{self._topic_id}-{marker.next_offset:020}-{end}"
            name = f"{self._name}.{offsets}-{_checksum(new[0]):08x}{MESSAGES_SUFFIX}"
            skipped = [each for each in marker.skipped if each[1] > end]
            marker = marker._replace(next_offset=end, last_checksum=_checksum(new[-1]), file=name, skipped=skipped)
            self._draft(marker).write_bytes(b"".join(_lines(message, self._stream) for message in new))
            sync(self._draft(marker))
            sync(self._folder)
            self._save(marker)
            self._release(marker)

    def back_up(self, target: Home) -> None:
        """A backup has no inbox, so its position is before any file that is still there."""
        with self._turn() as marker:
            first = min([marker.next_offset, *(start for start, _ in self._in_inbox())])
        path = target.data / "kafka" / self._stream / self._name / self._marker.name
        write_whole(path, json.dumps(Marker(first, leads=True, is_restored=True)).encode())

    @contextmanager
    def _turn(self) -> Iterator[Marker]:
        with (self._state / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._marker.exists() and (self._state / "marker").exists():  # From before its id was known.
                (self._state / "marker").rename(self._marker)
            if self._marker.exists():
                marker = Marker(*json.loads(self._marker.read_bytes()))
            else:
                marker = Marker(leads=any(self._state.glob("marker.*")))
            for path in self._state.glob("marker*"):
                if path.suffix != ".new" and self._draft(last := Marker(*json.loads(path.read_bytes()))).exists():
                    self._release(last)
            yield marker

    def _in_inbox(self) -> list[tuple[int, int]]:
        return self._offsets_in(path.name for path in self._folder.iterdir())

    def _offsets_in(self, names: Iterable[str]) -> list[tuple[int, int]]:
        pattern = re.compile(rf"(?:.*/)?{re.escape(f'{self._name}.{self._topic_id}')}-(\d+)-(\d+)-")
        return [(int(match[1]), int(match[2])) for match in map(pattern.match, names) if match]

    def _save(self, marker: Marker) -> None:
        write_whole(self._marker, json.dumps(marker).encode())

    def _draft(self, marker: Marker) -> Path:
        """Named for its first offset alone, so a draft that never got its marker is overwritten by the next try."""
        return self._folder / f".{re.sub(_AFTER_FIRST_OFFSET, '', marker.file)}.draft"

    def _release(self, marker: Marker) -> None:
        self._draft(marker).rename(self._folder / marker.file)
        sync(self._folder)

    def _replaced(self) -> AgentmartError:
        return AgentmartError(
            f"The offsets of {self._name} no longer hold the messages that were read there. If the topic was "
            f"made anew, delete {self._state} and use a new --group."
        )


def _skipping(marker: Marker, offsets: list[tuple[int, int]]) -> Marker:
    """Moves past the stretches that follow on from it, and notes the later ones."""
    runs = [[0, marker.next_offset]]
    for start, end in sorted(offsets):
        if start <= runs[-1][1]:
            runs[-1][1] = max(runs[-1][1], end)
        else:
            runs.append([start, end])
    return marker._replace(next_offset=runs[0][1], is_restored=False, skipped=runs[1:])


def _lines(message: Message, stream: str) -> bytes:
    """A message of JSON takes one line. A tombstone, or a blank message, becomes a null that the models reject."""
    value = message.value or b""
    if stream == "otlp" and value.startswith(b"\n"):  # As an export in protobuf does.
        with suppress(DecodeError):
            if lines := otlp.lines_of_protobuf(value):
                return lines
    return (value.translate(_ONE_LINE).strip() or b"null") + b"\n"


def _checksum(message: Message) -> int:
    return zlib.crc32(message.value or b"")
