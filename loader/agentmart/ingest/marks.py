"""Marks: checksums of two neighbouring records, by which a file that repeats loaded records is found.

One record would be no proof. A content leaves a mark for its first few pairs and for the last pair of each read, and a
file that may be a copy looks up all of its own.
"""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from agentmart.ingest import framing
from agentmart.ingest.framing import Block
from agentmart.ingest.source import MAX_RECORD, Progress, Source

SPACES = b" \t\r\n"
# Files that share this many first records, and no more, only open with the same banner.
BANNER = 3
_MARKED = (1, 2, 3, 4, 8, 16, 32, 64)
_OPENING_RECORDS = 128


@dataclass(frozen=True)
class Opening:
    """The start of a file that has a whole record."""

    head: str  # A digest of the first record's start.
    is_document: bool
    checksums: list[int]  # Of the first objects. If they are no more than a banner, the file has no others.
    ends_unfinished: bool = False  # Known only then.

    @classmethod
    def of(cls, source: Source) -> "Opening | None":
        if source.identity:
            return cls(source.identity, False, [])
        start = source.read(0, 64 << 10)
        is_document = framing.is_document(start if start.count(b"\n") > 3 else source.read(0, MAX_RECORD))
        head, checksums = None, list[int]()
        for chunk in source.chunks(Progress(), is_document, size=32 << 10):
            if not head and len(chunk.block.starts):
                head = hashlib.sha256(chunk.block.record(0)[:4096].strip()).hexdigest()[:16]
            checksums += map(checksum, islice(chunk.block.objects.records(), _OPENING_RECORDS))
            if len(checksums) > BANNER:
                break
        return cls(head, is_document, checksums, bool(source.unread)) if head else None

    @property
    def is_too_short(self) -> bool:
        """Whether it has one record and part of the next, so that it may be half a copy and cannot prove it."""
        return len(self.checksums) <= 1 and self.ends_unfinished

    def marks(self, stream: str) -> list[int]:
        return [of_head(stream, self.head), *of_pairs(stream, self.checksums)]

    def banner_marks(self, stream: str) -> set[int]:
        """Those that say nothing if they are also another file's first. A file's last pair always counts."""
        return set(of_pairs(stream, self.checksums[:-1][:BANNER]))


def checksum(record: bytes) -> int:
    """A short record is known again after an editor has laid it out anew."""
    return zlib.crc32(record.translate(None, SPACES) if len(record) <= 4096 else record)


def of_pairs(stream: str, checksums: Iterable[int]) -> Iterator[int]:
    salt = zlib.crc32(stream.encode())
    return ((first << 31) ^ second ^ salt for first, second in pairwise(checksums) if first != second)


def of_head(stream: str, head: str) -> int:
    """For content that its first record or its name does identify."""
    return int.from_bytes(hashlib.sha256(f"{stream} {head}".encode()).digest()[:8], signed=True)


def left_by(stream: str, objects: Block, earlier: int, last_checksum: int) -> Iterator[tuple[int, bool]]:
    """The marks for `objects`, which follow `earlier` others, each with whether it could be a banner's."""
    last = earlier + len(objects.starts) - 1
    for place in {last, *_MARKED}:
        if max(earlier, 1) <= place <= last:
            before = checksum(objects.record(place - earlier - 1)) if place > earlier else last_checksum
            for mark in of_pairs(stream, [before, checksum(objects.record(place - earlier))]):
                yield mark, place < min(BANNER, last)
