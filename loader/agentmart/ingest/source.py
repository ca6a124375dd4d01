"""One open file, read as blocks of whole records from a remembered position."""

import codecs
import io
import os
import re
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from agentmart.errors import AgentmartError
from agentmart.ingest import boundaries, framing, received
from agentmart.ingest.framing import Block
from agentmart.storage import raw

MIB = 1 << 20
MAX_RECORD = 64 * MIB
BLOCK = MIB
TAIL = 16 << 10
# A file of up to this size is read whole when it is opened.
SMALL = 32 << 10
# A compressed file is refused once it has expanded past both of these.
BOMB_SIZE, BOMB_RATIO = 256 * MIB, 500

# Files that `agentmart kafka` writes: one message a line, whatever its bytes. Equal ones are not copies.
MESSAGES_SUFFIX = ".kafka"

_CODECS = {"gzip": (".gz", b"\x1f\x8b"), "zstd": (".zst", b"\x28\xb5\x2f\xfd")}
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\x00\x00\xfe\xff|\x00{0,3}[{\[]\x00")


class UnreadableFileError(AgentmartError):
    """The file as a whole cannot be read until it changes."""


class Progress(NamedTuple):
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

    def __init__(self, path: str, scratch: Path, most_expanded: int | None = None) -> None:
        self._file: IO[bytes] = open(path, "rb", buffering=0)  # noqa: SIM115
        try:
            self.stat = os.fstat(self._file.fileno())
            self.may_grow, self._origin, self.size = True, 0, self.stat.st_size
            self.is_small = self.size <= SMALL
            if self.is_small:
                with self._file as file:
                    self._file = io.BytesIO(file.read(SMALL + 1))
            self.identity = _identity(os.path.basename(path))
            self._split_lines = partial(framing.split_lines, may_be_glued=not received.has_our_lines(path))
            if not self.identity:
                magic = self.read(0, 4)
                for codec, (suffix, mark) in _CODECS.items():
                    if magic and (magic.startswith(mark) or path.lower().endswith(suffix)):
                        self._decompress(codec, scratch, most_expanded or max(BOMB_SIZE, BOMB_RATIO * self.size))
                self._find_text()
        except BaseException:
            self.close()
            raise
        self.unread = 0
        self._last_split: tuple[object, Block] | None = None

    def close(self) -> None:
        self._file.close()

    def read(self, position: int, size: int) -> bytes:
        """Never reads past the size at opening, so that a busy writer cannot hold up other files."""
        self._file.seek(self._origin + position)
        return self._file.read(max(0, min(size, self.size - position)))

    def size_now(self) -> int:
        return self._file.seek(0, os.SEEK_END) if self.may_grow else self.stat.st_size

    def has_tail(self, progress: Progress) -> bool:
        return self.size >= progress.position and zlib.crc32(self._tail(progress)) == progress.tail_checksum

    def starts_with(self, progress: Progress) -> bool:
        if not self.has_tail(progress):
            return False
        checksum = 0
        for block in self._blocks(0, progress.position):
            checksum = zlib.crc32(block, checksum)
        return checksum == progress.checksum

    def chunks(self, progress: Progress, is_document: bool, size: int = BLOCK) -> Iterator[Chunk]:
        """The whole records after `progress`. At the end, `unread` is the size of a last, unfinished one."""
        wanted = size = raw.GROUP_BYTES if self.identity else size
        while True:
            data, tail = self.read(progress.position, wanted), self._tail(progress)
            if zlib.crc32(tail) != progress.tail_checksum:
                return  # Truncated or rewritten while we read. The change brings us back to it.
            at_end = len(data) < wanted or progress.position + len(data) >= self.size
            block = self._split(data, is_document, at_end)
            if block.data:
                after = Progress(
                    progress.position + len(block.data),
                    progress.newlines + block.newlines,
                    zlib.crc32(block.data, progress.checksum),
                    zlib.crc32((tail + block.data[-TAIL:])[-TAIL:]),
                )
                yield Chunk(block, progress.newlines + 1, after)
                # After one long record, more are likely.
                progress, wanted = after, size if len(block.data) <= size else min(wanted, 4 * size)
            elif len(data) > MAX_RECORD:
                chunk = self._skip_record(progress, data, is_document)
                yield chunk
                progress, wanted = chunk.after, size
                continue
            else:
                wanted = min(wanted * 4, MAX_RECORD + 1)
            if at_end:
                rest = data[len(block.data) :]
                self.unread = 0 if framing.is_padding(rest, is_document) else len(rest)
                return

    def _split(self, data: bytes, is_document: bool, at_end: bool) -> Block:
        """A small file is split once, to recognise it and to load it."""
        key = (data, is_document, at_end)
        if not self._last_split or self._last_split[0] != key:
            split = framing.split_document if is_document else self._split_lines
            self._last_split = key, split(data, at_end, self.may_grow)
        return self._last_split[1]

    def _tail(self, progress: Progress) -> bytes:
        size = min(TAIL, progress.position)
        return self.read(progress.position - size, size) if size else b""

    def _blocks(self, start: int, end: int) -> Iterator[bytes]:
        return (self.read(position, min(BLOCK, end - position)) for position in range(start, end, BLOCK))

    def _skip_record(self, progress: Progress, data: bytes, is_document: bool) -> Chunk:
        """Passes over a record that is too long to hold, keeping its start."""
        blocks = self._blocks(progress.position, self.size)
        length = boundaries.length_of_long_value(blocks) if is_document else _length_of_line(blocks)
        if not length and self.may_grow:
            raise UnreadableFileError(f"the record after line {progress.newlines} is over 64 MiB and has no end")
        after = progress._replace(position=progress.position + length if length else self.size)
        for block in self._blocks(progress.position, after.position):
            after = after._replace(
                newlines=after.newlines + block.count(b"\n"), checksum=zlib.crc32(block, after.checksum)
            )
        zero = np.zeros(1, np.int64)
        start = Block(data[:4096], zero, zero + 4096, zero, 0)
        return Chunk(start, progress.newlines + 1, after._replace(tail_checksum=zlib.crc32(self._tail(after))), True)

    def _decompress(self, codec: str, scratch: Path, limit: int) -> None:
        """Expands the whole file first: its checksum comes last, and nothing may load from a corrupt one."""
        packed = self._file
        self._file = tempfile.SpooledTemporaryFile(64 * MIB, dir=str(scratch))  # noqa: SIM115
        self.may_grow, self.is_small, self.size = False, False, 0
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


def _identity(name: str) -> str | None:
    """Our own files are known by their names."""
    if name.endswith(received.SUFFIX):
        return received.identity(name)
    return name if name.endswith(MESSAGES_SUFFIX) else None


def _length_of_line(blocks: Iterator[bytes]) -> int | None:
    for number, block in enumerate(blocks):
        if end := re.search(rb"\r\n?|\n", block):
            return number * BLOCK + end.end()
    return None
