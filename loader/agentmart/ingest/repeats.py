"""Compares a file's records with loaded ones, one by one, by their digests.

A content's records are its raw rows, and its rows in `state.unstored`. Those are `shared` if another content stored the
record first, and else say why it was removed: `pruned`, `forgotten` with its file, `erased` with its customer, or
`stripped` of its content.
"""

import hashlib
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from agentmart.home import STREAMS
from agentmart.ingest.framing import Block, Numbers
from agentmart.ingest.marks import BANNER, SPACES, of_head
from agentmart.storage.sql import Connection

_HELD = np.dtype([("content_id", np.int64), ("record_id", np.int64), ("digest", np.int64)])
Held = NDArray[np.void]


def digests(records: Iterable[bytes]) -> Numbers:
    """The last bit tells whether the record looks like a JSON object."""

    def digest(record: bytes) -> int:
        text = record.translate(None, SPACES)
        number = int.from_bytes(hashlib.md5(text, usedforsecurity=False).digest()[:8], signed=True)
        return number & ~1 | (text[:1] + text[-1:] == b"{}")

    return np.fromiter(map(digest, records), np.int64)


def held_by(con: Connection, stream: str, contents: Collection[int]) -> Held:
    """The records of these contents, in the order that they were loaded."""
    chosen = f"content_id in ({', '.join(map(str, contents)) or 'null'})"
    unstored = con.execute(f"select content_id, record_id, digest from state.unstored where {chosen}").fetchnumpy()
    held: Held = np.concatenate([_rows(*unstored.values()), _stored(con, stream, chosen)])
    return held[np.argsort(held["record_id"], kind="stable")]


def forgotten(con: Connection, content: int) -> Numbers:
    """The ids of a content's records that `forget` has removed."""
    ids = con.execute(
        "select record_id from state.unstored where fate = 'forgotten' "
        "and record_id in (select record_id from state.unstored where content_id = ?)",
        [content],
    ).fetchnumpy()["record_id"]
    return np.asarray(ids, np.int64)


def remember(con: Connection, records: str, fate: str) -> None:
    """Keeps the digests of the record_ids in the table `records`, so that no file brings them back."""
    chosen = f"record_id in (select record_id from {records})"
    con.execute(f"update state.unstored set fate = ? where {chosen} and fate = 'stripped'", [fate])
    # An export that has lost some spans is still known by the digest of the whole.
    known = f"select record_id from state.unstored where {chosen} and fate <> 'shared'"
    for stream in STREAMS:
        rows = _stored(con, stream, chosen)
        con.register("removed", pa.table({name: np.ascontiguousarray(rows[name]) for name in _HELD.names or ()}))
        con.execute(f"insert into state.unstored select *, ? from removed where record_id not in ({known})", [fate])
        # One equal record is otherwise no proof of a copy.
        lone = con.execute(
            "select head, content_id from state.contents where objects = 1 "
            "and content_id in (select content_id from removed)"
        ).fetchall()
        con.unregister("removed")
        with con.appender("state.marks") as table:
            table.append_rows([(of_head(stream, head), content, False) for head, content in lone])


def _stored(con: Connection, stream: str, where: str) -> Held:
    con.execute(f"select content_id, record_id, coalesce(encode(payload), bytes) from raw.{stream} where {where}")
    parts = [np.empty(0, _HELD)]
    while rows := con.fetchmany(64):
        contents, ids, records = zip(*rows, strict=True)
        parts.append(_rows(contents, ids, digests(records)))
    return np.concatenate(parts)


def _rows(*columns: Collection[int]) -> Held:
    rows = np.empty(len(columns[0]), _HELD)
    rows["content_id"], rows["record_id"], rows["digest"] = columns
    return rows


def is_repeat(ours: Numbers, theirs: Numbers) -> bool:
    """Whether two files have more in common than two workers' logs can have by chance."""
    ours, theirs = ours[ours & 1 == 1], theirs[theirs & 1 == 1]
    is_in_theirs, is_in_ours = np.isin(ours, theirs), np.isin(theirs, ours)
    if (common := len(np.unique(ours[is_in_theirs]))) < 2:
        return False
    longest_run = int(np.diff(np.flatnonzero(np.concatenate(([True], ~is_in_theirs, [True])))).max()) - 1
    return bool(
        min(common, longest_run) > BANNER
        or common >= 0.8 * min(len(np.unique(ours)), len(np.unique(theirs)))
        or (is_in_theirs[:2].all() and is_in_ours[-2:].all())
        or (is_in_theirs[-2:].all() and is_in_ours[:2].all())
    )


class Repeats:
    """Loaded records that a file may repeat. Each excuses one of the file's, so a line logged twice counts twice."""

    def __init__(self, held: Held) -> None:
        held = held[np.unique(held["record_id"], return_index=True)[1]]
        held = held[np.argsort(held["digest"], kind="stable")]
        self._digests, self._ids = held["digest"].copy(), held["record_id"].copy()
        self._taken = np.zeros(len(held) + 1, np.int64)  # At the first place of each digest.

    def take(self, block: Block) -> tuple[Block, list[tuple[int, int]]]:
        """The block's new records, and the id and digest of each of the others."""
        found = digests(block.records())
        firsts, ends = self._digests.searchsorted(found), self._digests.searchsorted(found, "right")
        is_new, repeated = np.ones(len(found), np.bool_), []
        for index in np.flatnonzero(firsts < ends).tolist():
            if (place := firsts[index] + self._taken[firsts[index]]) < ends[index]:
                self._taken[firsts[index]] += 1
                is_new[index] = False
                repeated.append((int(self._ids[place]), int(found[index])))
        return block.only(is_new), repeated
