"""One open file, read as blocks of whole records from a remembered position."""

import codecs
import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from agentmart.errors import AgentmartError
from agentmart.ingest import framing
from agentmart.ingest.framing import Block

MIB = 1 << 20
MAX_RECORD = 64 * MIB
BLOCK = MIB
TAIL = 16 << 10
# A compressed file is refused once it has expanded past both of these.
BOMB_SIZE, BOMB_RATIO = 256 * MIB, 500

# Files that `agentmart kafka` writes: one message a line, whatever its bytes. Equal ones are not copies.
MESSAGES_SUFFIX = ".kafka"

_CODECS = {"gzip": (".gz", b"\x1f\x8b"), "zstd": (".zst", b"\x28\xb5\x2f\xfd")}
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\x00\x00\xfe\xff|\x00{0,3}[{\[]\x00")


class UnreadableFileError(AgentmartError):
    """The file as a whole cannot be read until it changes."""


@dataclass(frozen=True)
class Progress:
    """How much of some content has been read, and enough to recognise that content again."""

    position: int = 0
    newlines: int = 0
    checksum: int = 0  # Of everything before `position`.
    tail_checksum: int = 0  # Of the last TAIL bytes of it.


@dataclass
class Chunk:
    block: Block
    first_line: int
    after: Progress
    is_oversized: bool = False  # Then the block holds only the start of its one record.


class Source:
    """Positions count bytes of text: after decompression, and after any byte-order mark."""

    def __init__(self, path: str, scratch: Path) -> None:
        self._file: IO[bytes] = open(path, "rb", buffering=0)  # noqa: SIM115
        try:
            self.stat = os.fstat(self._file.fileno())
            self.may_grow, self._origin, self.size = True, 0, self.stat.st_size
            self._identity = os.path.basename(path) if path.endswith(MESSAGES_SUFFIX) else None
            if not self._identity:
                magic = self.read(0, 4)
                for codec, (suffix, mark) in _CODECS.items():
                    if magic and (magic.startswith(mark) or path.lower().endswith(suffix)):
                        self._decompress(codec, scratch)
                self._find_text()
        except BaseException:
            self.close()
            raise
        self.unread = 0

    def close(self) -> None:
        self._file.close()

    def read(self, position: int, size: int) -> bytes:
        """Never reads past the size at opening, so that a busy writer cannot hold up other files."""
        self._file.seek(self._origin + position)
        return self._file.read(max(0, min(size, self.size - position)))

    def head(self) -> tuple[str, bool] | None:
        """A digest of the first record's start, and whether this is a document. None before any whole record."""
        if self._identity:
            return self._identity, False
        start = self.read(0, 64 << 10)
        is_document = framing.is_document(start if start.count(b"\n") > 3 else self.read(0, MAX_RECORD))
        for chunk in self.chunks(Progress(), is_document, size=4096):
            if len(chunk.block.starts):
                return hashlib.sha256(chunk.block.record(0)[:4096].strip()).hexdigest()[:16], is_document
        return None

    def has_tail(self, progress: Progress) -> bool:
        return self.size >= progress.position and zlib.crc32(self._tail(progress)) == progress.tail_checksum

    def starts_with(self, progress: Progress) -> bool:
        if not self.has_tail(progress):
            return False
        checksum = 0
        for position in range(0, progress.position, BLOCK):
            checksum = zlib.crc32(self.read(position, min(BLOCK, progress.position - position)), checksum)
        return checksum == progress.checksum

    def chunks(self, progress: Progress, is_document: bool, size: int = BLOCK) -> Iterator[Chunk]:
        """The whole records after `progress`. At the end, `unread` is the size of a last, unfinished one."""
        wanted = size
        while True:
            data, tail = self.read(progress.position, wanted), self._tail(progress)
            if zlib.crc32(tail) != progress.tail_checksum:
                return  # Truncated or rewritten while we read. The change brings us back to it.
            at_end = len(data) < wanted or progress.position + len(data) >= self.size
            block = framing.split_document(data) if is_document else framing.split_lines(data, at_end, self.may_grow)
            if block.data:
                after = Progress(
                    progress.position + len(block.data),
                    progress.newlines + block.newlines,
                    zlib.crc32(block.data, progress.checksum),
                    zlib.crc32((tail + block.data[-TAIL:])[-TAIL:]),
                )
                yield Chunk(block, progress.newlines + 1, after)
                progress, wanted = after, size
            elif len(data) > MAX_RECORD:
                if is_document:
                    raise UnreadableFileError(f"the record after line {progress.newlines} is over 64 MiB")
                if not (chunk := self._skip_line(progress)):
                    raise UnreadableFileError(f"line {progress.newlines + 1} is over 64 MiB and has no end")
                yield chunk
                progress, wanted = chunk.after, size
                continue
            else:
                wanted = min(wanted * 4, MAX_RECORD + 1)
            if at_end:
                rest = data[len(block.data) :]
                self.unread = 0 if framing.is_padding(rest, is_document) else len(rest)
                return

    def _tail(self, progress: Progress) -> bytes:
        return self.read(max(0, progress.position - TAIL), min(TAIL, progress.position))

    def _skip_line(self, progress: Progress) -> Chunk | None:
        position, checksum, found = progress.position, progress.checksum, b""
        while not found and (data := self.read(position, BLOCK)):
            line, found, _ = data.partition(b"\n")
            position, checksum = position + len(line + found), zlib.crc32(line + found, checksum)
        if not found and self.may_grow:
            return None
        after = Progress(position, progress.newlines + len(found), checksum)
        start, zero = self.read(progress.position, 4096), np.zeros(1, np.int64)
        block = Block(start, zero, zero + len(start), zero, len(found))
        return Chunk(block, progress.newlines + 1, replace(after, tail_checksum=zlib.crc32(self._tail(after))), True)

    def _decompress(self, codec: str, scratch: Path) -> None:
        """Expands the whole file first: its checksum comes last, and nothing may load from a corrupt one."""
        packed, limit = self._file, max(BOMB_SIZE, BOMB_RATIO * self.size)
        self._file = tempfile.SpooledTemporaryFile(64 * MIB, dir=str(scratch))  # noqa: SIM115
        self.may_grow, self.size = False, 0
        packed.seek(0)
        with packed, pa.CompressedInputStream(packed, codec) as stream:
            while True:
                try:
                    data = stream.read(MIB)
                except OSError as error:
                    raise UnreadableFileError(f"the {codec} data is corrupt or half written ({error})") from None
                if not data:
                    return
                self.size += self._file.write(data)
                if self.size > limit:
                    raise UnreadableFileError(
                        f"it expands to over {BOMB_RATIO} times its size, as a {codec} bomb does. "
                        "If it is sound, decompress it yourself"
                    )

    def _find_text(self) -> None:
        start = self.read(0, 4096)
        if _WIDE_TEXT.match(start):
            raise UnreadableFileError("it is UTF-16 or UTF-32 text. Save it as UTF-8")
        # After copy-and-truncate, a writer that keeps its position leaves a hole of zero bytes.
        skip = len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0
        while start.startswith(b"\0"):
            skip += len(start) - len(start.lstrip(b"\0"))
            start = self.read(skip, BLOCK)
        self._origin, self.size = skip, self.size - skip
