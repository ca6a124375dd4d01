"""Finds where records start and end in a stretch of bytes. What a record means is for the models to say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agentmart.ingest import boundaries

Numbers = NDArray[np.int64]

_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*", re.ASCII)
_LINE_END = re.compile(rb"\r\n?|\n")


@dataclass
class Block:
    """Whole records. `data` ends where the next read must start."""

    data: bytes
    starts: Numbers
    ends: Numbers
    lines: Numbers  # Counted from 0 at the start of `data`.
    newlines: int

    def record(self, index: int) -> bytes:
        return self.data[self.starts[index] : self.ends[index]]

    def records(self) -> Iterator[bytes]:
        return map(self.data.__getitem__, map(slice, self.starts.tolist(), self.ends.tolist(), strict=True))

    def only(self, chosen: NDArray[np.bool_] | Numbers) -> Block:
        return Block(self.data, self.starts[chosen], self.ends[chosen], self.lines[chosen], self.newlines)

    @cached_property
    def objects(self) -> Block:
        """The records that look like JSON objects, and so not banners or other log lines."""
        raw = np.frombuffer(self.data, np.uint8)
        first, last = raw[self.starts], raw[self.ends - 1]
        return self.only(((first == ord("{")) | (first <= ord(" "))) & ((last == ord("}")) | (last <= ord(" "))))


def is_document(start: bytes) -> bool:
    """Whether a file that starts so is an array or pretty-printed JSON, and not JSON Lines."""
    first, rest = [*_LINE_END.split(start.lstrip(), 1), b""][:2]
    second = _LINE_END.split(rest.lstrip(b"\r\n"), 1)[0]

    def next_is_record() -> bool:
        return second.startswith(b"{") and boundaries.is_whole(second.decode("latin-1"))

    if first.startswith(b"["):
        return bool(re.match(rb"\[\s*([{\]]|$)", first)) and not (first.strip().endswith(b"]") and next_is_record())
    goes_on = first.rstrip().endswith((b"{", b"[", b",")) or bool(re.match(rb'\s+"', second))
    return first.startswith(b"{") and goes_on and not next_is_record()


def split_lines(data: bytes, at_end: bool, may_grow: bool, may_be_glued: bool = True) -> Block:
    """The lines of `data` that are not blank. A last line with no line end waits while it could become a record."""
    raw = np.frombuffer(data, np.uint8)
    is_end = raw == ord("\n")
    if b"\r" in data:
        is_end[:-1] |= (raw[:-1] == ord("\r")) & ~is_end[1:]
    ends = np.flatnonzero(is_end)
    newlines = len(ends)
    used = int(ends[-1]) + 1 if newlines else 0
    if at_end and data[used:].strip() and not (may_grow and _is_unfinished(data[used:].decode("latin-1"))):
        ends, used = np.append(ends, len(data)), len(data)
    starts = np.concatenate(([0], ends + 1))[:-1]
    ends -= raw[ends - 1] == ord("\r")
    is_record = ends > starts
    for line in np.flatnonzero(is_record & (raw[starts] <= ord(" "))):
        is_record[line] = not data[starts[line] : ends[line]].isspace()
    lines = np.flatnonzero(is_record)
    block = Block(data[:used], starts[lines], ends[lines], lines, newlines)
    return _unglued(block) if may_be_glued else block


def _is_unfinished(line: str) -> bool:
    # A lone bracket may be the start of a document.
    return not line.strip(" \t[") or (not boundaries.is_whole(line) and boundaries.may_end_in_record(line))


def _unglued(block: Block) -> Block:
    """Parsing every line would be slow, but one that holds a fragment or two records shows it in its braces."""
    if not len(block.starts):
        return block
    raw = np.frombuffer(block.data, np.uint8)
    opens, closes = np.flatnonzero(raw == ord("{")), np.flatnonzero(raw == ord("}"))
    is_suspect = np.diff(opens.searchsorted(block.ends) - closes.searchsorted(block.ends), prepend=0) != 0
    is_suspect[block.ends.searchsorted(closes[raw.take(closes + 1, mode="clip") == ord("{")])] = True
    glued = {
        index: np.array(parts) + block.starts[index]
        for index in np.flatnonzero(is_suspect).tolist()
        if len(parts := list(boundaries.split_glued(block.record(index).decode("latin-1")))) > 1
    }
    if not glued:
        return block
    counts = np.ones(len(block.starts), np.int64)
    counts[list(glued)] = [len(parts) for parts in glued.values()]
    block, is_part = block.only(np.repeat(np.arange(len(counts)), counts)), np.repeat(counts > 1, counts)
    block.starts[is_part], block.ends[is_part] = np.concatenate(list(glued.values())).T
    return block


def split_document(data: bytes, at_end: bool, may_grow: bool) -> Block:
    """The elements of an array, or the values of pretty-printed JSON, each with its original text."""
    text = data.decode("latin-1")
    spans: list[tuple[int, int, int]] = []
    used = line = 0
    while (start := _BETWEEN_VALUES.match(text, used).end()) < len(text):  # type: ignore[union-attr]
        if not (end := boundaries.end_of_element(text, start, at_end) or (at_end and not may_grow) * len(text)):
            break
        line += text.count("\n", used, start)
        spans.append((start, end, line))
        line += text.count("\n", start, end)
        used = end
    starts, ends, lines = np.array(spans, np.int64).reshape(-1, 3).T
    return Block(data[:used], starts, ends, lines, line)


def is_padding(data: bytes, in_document: bool) -> bool:
    """Whether what follows the last record holds no part of another."""
    return not data.strip(b" \t\r\n,[]" if in_document else None)
