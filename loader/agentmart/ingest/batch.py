"""Gathers records into one numbered micro-batch and appends it to the raw tables."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby

import numpy as np
import pyarrow as pa

from agentmart.ingest.framing import Numbers
from agentmart.ingest.source import BLOCK, Chunk
from agentmart.sql import Connection

APPEND = """
insert into raw.{stream}
select
    $batch_id, record_id, $loaded_at, content_id, decode(file::blob), line, payload,
    case
        when is_oversized then 'the record is over 64 MiB; only its start is kept'
        when payload is null then 'the record is not UTF-8 text; save the file as UTF-8'
    end,
    case when payload is null then bytes end
from (select *, case when is_oversized = 0 then try(decode(bytes)) end as payload from arriving where line > 0)
where case when payload < '!' then trim(payload, e' \\t\\r') <> '' else true end
"""


@dataclass
class Piece:
    name: str
    content_id: int
    chunk: Chunk
    first_record: int  # Counted from the start of the batch.


class Batch:
    def __init__(self) -> None:
        self.size = 0
        self._records = 0
        self._pieces: dict[str, list[Piece]] = defaultdict(list)

    def add(self, stream: str, name: str, content_id: int, chunk: Chunk) -> None:
        count = len(chunk.block.starts)
        # A record's columns take memory too, which matters for a file of very short lines.
        self.size += len(chunk.block.data) + 100 * count
        if count:
            self._pieces[stream].append(Piece(name, content_id, chunk, self._records))
            self._records += count

    def append(self, con: Connection) -> int:
        """Appends the records, in the caller's transaction. Returns how many there were."""
        if not self._records:
            return 0
        batch_id, first_id = con.execute("select max(batch_id) + 1, max(record_id) + 1 from state.streams").fetchall()[
            0
        ]
        stamp = {"batch_id": batch_id, "loaded_at": datetime.now(UTC).replace(tzinfo=None)}
        appended = 0
        for stream, pieces in self._pieces.items():
            # Small files are joined up to the size of a block: each Arrow batch has a fixed cost.
            ends = np.cumsum([len(piece.chunk.block.data) for piece in pieces]) // (BLOCK // 2)
            groups = groupby(zip(ends, pieces, strict=True), key=lambda pair: pair[0])
            parts = [_to_arrow([piece for _, piece in group], first_id) for _, group in groups]
            con.register("arriving", pa.Table.from_batches(parts))
            appended += con.execute(APPEND.format(stream=stream), stamp).fetchall()[0][0]
            con.unregister("arriving")
        con.execute(
            "update state.streams set batch_id = ?, record_id = ? where list_contains(?, stream)",
            [batch_id, first_id + self._records - 1, list(self._pieces)],
        )
        return appended


def _to_arrow(pieces: list[Piece], first_id: int) -> pa.RecordBatch:
    """Arrow's values must touch, so each gap between two records becomes a row too, with line 0.

    That lets DuckDB read the bytes where they lie. Arrays are made from buffers because `pa.array` imports pandas.
    """
    blocks = [piece.chunk.block for piece in pieces]
    counts = np.array([len(block.starts) for block in blocks])

    def for_each_record(values: object) -> Numbers:
        return np.repeat(np.asarray(values, np.int64), counts)

    shifts = for_each_record(np.cumsum([0, *(len(block.data) for block in blocks[:-1])]))
    offsets = np.empty(2 * counts.sum(), np.int64)
    offsets[0::2] = np.concatenate([block.starts for block in blocks]) + shifts
    offsets[1::2] = np.concatenate([block.ends for block in blocks]) + shifts

    def column(values: Numbers) -> pa.Array:
        spread = np.zeros(len(offsets) - 1, np.int64)
        spread[0::2] = values
        return pa.Array.from_buffers(pa.int64(), len(spread), [None, pa.py_buffer(spread)])

    names = [piece.name.encode() for piece in pieces]
    name_offsets = np.cumsum([0, *map(len, names)])
    first_lines = for_each_record([piece.chunk.first_line for piece in pieces])
    record_ids = np.concatenate([np.arange(n) + p.first_record for p, n in zip(pieces, counts, strict=True)])
    return pa.record_batch(
        {
            "bytes": _binary(offsets, b"".join(block.data for block in blocks)),
            "line": column(np.concatenate([block.lines for block in blocks]) + first_lines),
            "record_id": column(record_ids + first_id),
            "content_id": column(for_each_record([piece.content_id for piece in pieces])),
            "is_oversized": column(for_each_record([piece.chunk.is_oversized for piece in pieces])),
            "file": pa.DictionaryArray.from_arrays(
                column(for_each_record(range(len(pieces)))),
                _binary(name_offsets, b"".join(names)),
                safe=False,
            ),
        }
    )


def _binary(offsets: Numbers, data: bytes) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
