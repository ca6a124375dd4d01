"""Where a JSON value ends, also when it is broken, so that it does not cost its neighbours.

Text is decoded as Latin-1 here: one character for each byte, so that positions carry over.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

# Only the extent of a value matters, so no number or object is built.
_DECODER = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len, strict=False)
_OPENING = re.compile(r'\{\s*("[^"]*"|"|\Z)')
_UNFINISHED_TOKEN = re.compile(
    r"(t|tr|tru|f|fa|fal|fals|n|nu|nul|N|Na|-?(I[a-z]*)?|\.|[eE][+-]?|\\?u[0-9a-fA-F]{0,4})\s*\Z"
)
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\[\],\n]')
_FIRST_KEYS = re.compile(r'\{\s*("[^"]*")\s*:\s*(?:"[^"]*"|[\w.+-]+),\s*("[^"]*")')
_SEPARATORS = " \t\r\n,"
_BETWEEN_ELEMENTS = re.compile(r"[\s,]*")
_END_OF_INNER_ARRAY = re.compile(r"\]\s*[,}]")
# Bounds the work that one broken value can cause.
_MOST_TRIES = 1000


def is_whole(text: str) -> bool:
    text = text.strip()
    return end_of_whole(text, 0) == len(text)


def end_of_whole(text: str, start: int) -> int | None:
    try:
        return _DECODER.raw_decode(text, start)[1]
    except ValueError, RecursionError:
        return None


def is_cut_short(text: str, start: int) -> bool:
    """Whether the value at `start` is unfinished, and more text could make it whole."""
    try:
        _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated"):
            return text.find("\n", error.pos) < 0
        return bool(_UNFINISHED_TOKEN.match(text, error.pos))
    except RecursionError:
        pass
    return False


def may_end_in_record(line: str) -> bool:
    """Whether more text could finish a record in a last line, which may follow a crashed writer's fragment."""
    return any(is_cut_short(line, match.start()) for match in islice(_OPENING.finditer(line), _MOST_TRIES))


def split_glued(line: str) -> Iterator[tuple[int, int]]:
    """The extents of a line's parts: records with no line end between them, and fragments before a record."""
    start = len(line) - len(line.lstrip())
    while start < len(line):
        end = _end_of_line_part(line, start) or _start_after_fragment(line, start)
        yield start, end
        start = end + len(line[end : end + 64]) - len(line[end : end + 64].lstrip())


def _end_of_line_part(line: str, start: int) -> int | None:
    end = end_of_whole(line, start) if line[start] == "{" else None
    return end if end and line[end : end + 64].lstrip()[:1] in ("", "{") else None


def _start_after_fragment(line: str, start: int) -> int:
    first = _OPENING.match(line, start)
    if line[start] != "{":
        return len(line)
    for match, _ in _whole_objects(line, start + 1):
        # Where a value is due, an object is the fragment's own, unless it opens as the fragment does.
        is_nested = _character_before(line, match.start()) in ":[," and not (first and first[1] == match[1])
        if not is_nested and _end_of_line_part(line, match.start()):
            return match.start()
    return len(line)


def end_of_element(text: str, start: int, at_end: bool) -> int | None:
    """Where a document's element ends, valid or not. None if that takes more text."""
    if text[start] != "{":  # No record, and its quotes may not pair up.
        stop = text.find('{"', start, start + 4096)
        return _end_by_brackets(text, start, len(text)) if stop < 0 else _end_by_brackets(text, start, stop) or stop
    if end := end_of_whole(text, start):
        return end
    indent = text[max(0, start - 64) : start].rpartition("\n")[2]
    is_unfinished = is_cut_short(text, start)
    # Where nothing is indented, an object at the start of a line may be this element's own.
    is_laid_out = not indent.strip() and not (is_unfinished and text.startswith(f'{{\n{indent}"', start))
    if is_laid_out and (line := text.find(f"\n{indent}{{", start)) > 0:
        return line
    if is_unfinished:
        return _end_before_lookalike(text, start) if at_end and text.rstrip().endswith("]") else None
    if end := _start_of_sibling(text, start, at_end):
        return len(text[:end].rstrip(_SEPARATORS))
    if not at_end:
        return None
    end = _end_by_brackets(text, start, len(text))
    return end or (None if may_end_in_record(text[start + 1 :]) else len(text.rstrip()))


def _end_before_lookalike(text: str, start: int) -> int | None:
    """An element that breaks off in an array of its own takes in those after it. They have the same first keys."""
    own = _FIRST_KEYS.match(text, start)
    for match in islice(_FIRST_KEYS.finditer(text, start + 1), _MOST_TRIES):
        if own and match.groups() == own.groups():
            return len(text[: match.start()].rstrip(_SEPARATORS))
    return None


def _start_of_sibling(text: str, start: int, at_end: bool) -> int | None:
    """The next object that is an element of the outer array, and not of one inside the broken element."""
    inner_until = 0
    for match, end in _whole_objects(text, start + 1):
        if match.start() < inner_until or _character_before(text, match.start()) in ":[":
            continue
        for _ in range(_MOST_TRIES):
            after = _BETWEEN_ELEMENTS.match(text, end).end()  # type: ignore[union-attr]
            if not text.startswith("{", after) or not (end := end_of_whole(text, after) or 0):
                break
        if not at_end and text[after : after + 64].strip() in ("", "]"):
            return None  # What follows will tell.
        if not _END_OF_INNER_ARRAY.match(text, after):
            return match.start()
        inner_until = after
    return None


def _whole_objects(text: str, position: int) -> Iterator[tuple[re.Match[str], int]]:
    """The outermost valid objects from `position` on, each with its end."""
    for _ in range(_MOST_TRIES):
        if not (match := _OPENING.search(text, position)):
            return
        if end := end_of_whole(text, match.start()):
            yield match, end
        position = end or match.start() + 1


def _character_before(text: str, position: int) -> str:
    return text[max(0, position - 64) : position].rstrip()[-1:] or " "


def _end_by_brackets(text: str, start: int, stop: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start, stop):
        if token[0] in ("{", "["):
            depth += 1
        elif depth == 0 and token[0] in ("}", "]", ",", "\n"):
            return max(token.start(), start + 1)
        elif token[0] in ("}", "]"):
            depth -= 1
            if depth == 0:
                return token.end()
    return None


def length_of_long_value(blocks: Iterable[bytes]) -> int | None:
    """The length of an object that is too long to hold, by its brackets. None if it has no end."""
    length = depth = quotes = 0
    escape = b""
    for block in blocks:
        plain = (escape + block).replace(b"\\\\", b"__").replace(b'\\"', b"__")[len(escape) :]
        escape = b"\\" * plain.endswith(b"\\")
        raw = np.frombuffer(plain, np.uint8)
        quoted = quotes + np.cumsum(raw == ord('"'))
        steps = (raw == ord("{")).astype(np.int8) - (raw == ord("}"))
        depths = depth + np.cumsum(steps * (quoted % 2 == 0))
        if len(ends := np.flatnonzero((depths == 0) & (steps < 0))):
            return length + int(ends[0]) + 1
        length, depth, quotes = length + len(block), int(depths[-1]), int(quoted[-1])
    return None
