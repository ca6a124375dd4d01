"""Marks: checksums of two neighbouring records, by which a file that repeats loaded records is found.

One record would be no proof. A content leaves a mark for its first few pairs, for one in each STRIDE bytes, and for the
last of each read. A new file looks up all the pairs at its start and its end, in stretches that are longer than that.
"""

import hashlib
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from agentmart.ingest import framing
from agentmart.ingest.framing import Block
from agentmart.ingest.source import MAX_RECORD, Progress, Source

SPACES = b" \t\r\n"
# Files that share this many first records, and no more, only open with the same banner.
BANNER = 3
STRIDE = 16 << 10
_MARKED = (1, 2, 3, 4, 8, 16, 32)
_STRETCH = 3 * STRIDE


@dataclass(frozen=True)
class Opening:
    """The start and the end of a file that has a whole record."""

    head: str  # A digest of the first record's start.
    is_document: bool
    checksums: list[int]  # Of the first objects. If they are no more than a banner, the file has no others.
    ends_unfinished: bool = False  # Known only then.
    last_checksums: Sequence[int] = ()  # Of the last objects, if those are others.

    @classmethod
    def of(cls, source: Source) -> Opening | None:
        if source.identity:
            return cls(source.identity, False, [])
        start = source.read(0, 64 << 10)
        is_document = framing.is_document(start if start.count(b"\n") > 3 else source.read(0, MAX_RECORD))
        head, checksums, read = None, list[int](), Progress()
        for chunk in source.chunks(read, is_document, size=_STRETCH):
            if not head and len(chunk.block.starts):
                head = hashlib.sha256(chunk.block.record(0)[:4096].strip()).hexdigest()[:16]
            checksums += map(checksum, chunk.block.objects.records())
            if len(checksums) > BANNER and (read := chunk.after).position + 2 < source.size:
                break
        else:
            return cls(head, is_document, checksums, bool(source.unread)) if head else None
        assert head
        return cls(head, is_document, checksums, False, [*map(checksum, _last_records(source, read, is_document))])

    @property
    def is_too_short(self) -> bool:
        """Whether it has one record and part of the next, so that it may be half a copy and cannot prove it."""
        return len(self.checksums) <= 1 and self.ends_unfinished

    def marks(self, stream: str) -> list[int]:
        return [of_head(stream, self.head), *of_pairs(stream, self.checksums), *of_pairs(stream, self.last_checksums)]

    def banner_marks(self, stream: str) -> set[int]:
        """Those that say nothing if they are also another file's first. A file's last pair always counts."""
        return set(of_pairs(stream, self.checksums[:-1][:BANNER]))


def _last_records(source: Source, read: Progress, is_document: bool) -> list[bytes]:
    """A document can be split only from its start."""
    if is_document:
        blocks = deque((chunk.block for chunk in source.chunks(read, is_document, _STRETCH)), BANNER + 1)
        return [record for block in blocks for record in block.objects.records()]
    size = _STRETCH
    while (data := source.read(max(0, source.size - size), size)).count(b"\n") <= BANNER + 1 and size < min(
        source.size, MAX_RECORD
    ):
        size *= 4
    return list(framing.split_lines(data, True, source.may_grow).objects.records())


def checksum(record: bytes) -> int:
    """A short record is known again after an editor has laid it out anew. Of a long one, the ends are enough."""
    if len(record) <= 4096:
        return zlib.crc32(record.translate(None, SPACES))
    return zlib.crc32(record[:2048] + record[-2048:], len(record))


def of_pairs(stream: str, checksums: Iterable[int]) -> Iterator[int]:
    salt = zlib.crc32(stream.encode())
    return ((first << 31) ^ second ^ salt for first, second in pairwise(checksums) if first != second)


def of_head(stream: str, head: str) -> int:
    """For content that its first record or its name does identify."""
    return int.from_bytes(hashlib.sha256(f"{stream} {head}".encode()).digest()[:8], signed=True)


def left_by(stream: str, objects: Block, earlier: int, last_checksum: int) -> Iterator[tuple[int, bool]]:
    """The marks for `objects`, which follow `earlier` others, each with whether it could be a banner's."""
    last = earlier + len(objects.starts) - 1
    strides = (
        (earlier + 1 + np.diff(objects.ends // STRIDE).nonzero()[0]).tolist() if len(objects.data) > STRIDE else []
    )
    for place in {last, *_MARKED, *strides}:
        if max(earlier, 1) <= place <= last:
            before = checksum(objects.record(place - earlier - 1)) if place > earlier else last_checksum
            for mark in of_pairs(stream, [before, checksum(objects.record(place - earlier))]):
                yield mark, place < min(BANNER, last)
