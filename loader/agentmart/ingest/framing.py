"""Finds where records start and end in a stretch of bytes. What a record means is for the models to say."""

import json
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*", re.ASCII)
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\[\],\n]')
# Numbers are left as text: only the extent of a value matters here.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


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


def is_whole_value(text: bytes) -> bool:
    try:
        _DECODER.decode(text.decode("latin-1"))
    except (ValueError, RecursionError):
        return False
    return True


def is_document(start: bytes) -> bool:
    """Whether a file that starts so is an array or pretty-printed JSON, and not JSON Lines."""
    first, _, rest = start.lstrip().partition(b"\n")
    second = rest.lstrip(b"\r\n").partition(b"\n")[0]
    next_is_record = second.startswith(b"{") and is_whole_value(second)
    if first.startswith(b"["):
        return bool(re.match(rb"\[\s*([{\]]|$)", first)) and not (next_is_record and first.strip().endswith(b"]"))
    opens_object = first.startswith(b"{") and first.rstrip().endswith((b"{", b"[", b","))
    return opens_object and bool(second) and not next_is_record


def split_lines(data: bytes, at_end: bool, may_grow: bool) -> Block:
    """The lines of `data` that are not blank. A last line with no line end counts once it is whole."""
    raw = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(raw == ord("\n"))
    newlines = len(ends)
    used = int(ends[-1]) + 1 if newlines else 0
    if at_end and used < len(data) and (not may_grow or is_whole_value(data[used:])):
        ends, used = np.append(ends, len(data)), len(data)
    starts = np.concatenate(([0], ends + 1))[:-1]
    ends -= raw[ends - 1] == ord("\r")
    is_record = ends > starts
    for line in np.flatnonzero(is_record & (raw[starts] <= ord(" "))):
        is_record[line] = not data[starts[line] : ends[line]].isspace()
    lines = np.flatnonzero(is_record)
    return Block(data[:used], starts[lines], ends[lines], lines, newlines)


def split_document(data: bytes) -> Block:
    """The whole values of an array, or of pretty-printed JSON, each with its original text."""
    text = data.decode("latin-1")  # One character for each byte, so that positions carry over.
    spans: list[tuple[int, int, int]] = []
    used = line = 0
    while (start := _skip(text, used)) < len(text) and (end := _end_of_value(text, start)):
        line += text.count("\n", used, start)
        spans.append((start, end, line))
        line += text.count("\n", start, end)
        used = end
    starts, ends, lines = np.array(spans, np.int64).reshape(-1, 3).T
    return Block(data[:used], starts, ends, lines, line)


def is_padding(data: bytes, in_document: bool) -> bool:
    """Whether what follows the last record holds no part of another."""
    return not data.strip(b" \t\r\n,[]" if in_document else None)


def _skip(text: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(text, position)
    return match.end() if match else position


def _end_of_value(text: str, start: int) -> int | None:
    """Where the value at `start` ends, valid or not, so that a broken one does not cost its neighbours."""
    if text[start] == "{":
        try:
            return _DECODER.raw_decode(text, start)[1]
        except json.JSONDecodeError as error:
            if end := _start_of_sibling(text, start, error):
                return end
        except RecursionError:
            pass
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] in ("{", "["):
            depth += 1
        elif depth == 0 and token[0] in ("}", "]", ",", "\n"):
            return max(token.start(), start + 1)
        elif token[0] in ("}", "]"):
            depth -= 1
            if depth == 0:
                return token.end()
    return None


def _start_of_sibling(text: str, start: int, error: json.JSONDecodeError) -> int | None:
    """Where the next object starts, after one whose brackets may not balance."""
    if error.pos > len(text) - 16 or error.msg.startswith("Unterminated"):
        return None  # Not broken, only cut short.
    indent = text[max(0, start - 64) : start].rpartition("\n")[2]
    if not indent.strip() and (line := text.find(f"\n{indent}{{", start)) > 0:
        return line
    return error.pos if text[error.pos] == "{" and error.msg.startswith("Expecting property") else None
