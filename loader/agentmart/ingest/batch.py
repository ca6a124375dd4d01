"""Gathers records into one numbered micro-batch and appends it to the raw tables."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from agentmart.ingest.framing import Block, Numbers
from agentmart.ingest.source import Chunk
from agentmart.storage.schema import SPACING
from agentmart.storage.sql import Connection

# Each thread appends one Arrow batch at a time. If those nearly fill DuckDB's row groups, none has to be merged
# later, which would take as long again. With the spacers, a group holds at most 60 MiB.
ROW_GROUP = 122_880
BATCH_ROWS = 4 * ROW_GROUP - 16_384

APPEND = """
insert into stored.{stream}
select
    $batch_id, $first_id + place, $loaded_at, content_id, file, line, payload,
    case
        when line = 0 then null
        when is_oversized then 'the record is over 64 MiB; only its start is kept'
        when payload is null then 'the record is not UTF-8 text; save the file as UTF-8'
    end,
    case when payload is null and line > 0 then bytes end
from (select *, case when line > 0 and is_oversized = 0 then try(decode(bytes)) end as payload from arriving)
"""


@dataclass
class Piece:
    name: str
    content_id: int
    chunk: Chunk
    first_record: int  # Counted from the start of the batch.


class Batch:
    def __init__(self) -> None:
        self.records = 0
        self._groups: dict[str, list[list[Piece]]] = defaultdict(list)
        self._filled: dict[str, int] = {}  # The rows in each stream's last group.

    @property
    def rows(self) -> int:
        """Counts each closed group as full."""
        return sum((len(groups) - 1) * ROW_GROUP + self._filled[stream] for stream, groups in self._groups.items())

    def add(self, stream: str, name: str, content_id: int, chunk: Chunk) -> None:
        block = chunk.block
        if not (count := len(block.starts)):
            return
        rows = count + int(((block.ends - block.starts) // SPACING).sum())
        if self._filled.get(stream, ROW_GROUP) + rows > ROW_GROUP:
            self._groups[stream].append([])
            self._filled[stream] = 0
        self._groups[stream][-1].append(Piece(name, content_id, chunk, self.records))
        self._filled[stream] += rows
        self.records += count

    def to_arrow(self) -> dict[str, pa.Table]:
        """Each stream's rows, for `append`."""
        return {stream: pa.Table.from_batches(map(_to_arrow, groups)) for stream, groups in self._groups.items()}


def append(con: Connection, tables: dict[str, pa.Table], records: int) -> None:
    """Appends one batch, in the caller's transaction."""
    if not records:
        return
    ((batch_id, first_id),) = con.execute("select max(batch_id) + 1, max(record_id) + 1 from state.streams").fetchall()
    stamp = {"batch_id": batch_id, "first_id": first_id, "loaded_at": datetime.now(UTC).replace(tzinfo=None)}
    for stream, table in tables.items():
        con.register("arriving", table)
        con.execute(APPEND.format(stream=stream), stamp)
        con.unregister("arriving")
    con.execute(
        "update state.streams set batch_id = ?, record_id = ? where list_contains(?, stream)",
        [batch_id, first_id + records - 1, list(tables)],
    )


def _to_arrow(pieces: list[Piece]) -> pa.RecordBatch:
    """Each record becomes a row, followed by its spacers. Arrays are made from buffers: `pa.array` imports pandas."""
    blocks = [piece.chunk.block for piece in pieces]
    counts = [len(block.starts) for block in blocks]
    rows = 1 + np.concatenate([block.ends - block.starts for block in blocks]) // SPACING
    firsts = np.cumsum(rows) - rows
    views, lines = np.zeros((rows.sum(), 4), np.int32), np.zeros(rows.sum(), np.int64)
    views[firsts] = np.concatenate([_views(block, number) for number, block in enumerate(blocks)])
    lines[firsts] = np.concatenate([piece.chunk.block.lines + piece.chunk.first_line for piece in pieces])
    places = np.concatenate([np.arange(n) + p.first_record for p, n in zip(pieces, counts, strict=True)])
    piece_of_row = np.repeat(np.repeat(np.arange(len(pieces)), counts), rows)

    def array(type_: pa.DataType, length: int, *buffers: object) -> pa.Array:
        return pa.Array.from_buffers(type_, length, [None, *map(pa.py_buffer, buffers)])

    def column(values: Numbers) -> pa.Array:
        return array(pa.int64(), len(values), values)

    names = [piece.name.encode() for piece in pieces]
    files = array(pa.large_string(), len(names), np.cumsum([0, *map(len, names)]), b"".join(names))
    return pa.record_batch(
        {
            "bytes": array(pa.binary_view(), len(views), views, *(block.data for block in blocks)),
            "line": column(lines),
            "place": column(np.repeat(places, rows)),
            "content_id": column(np.array([piece.content_id for piece in pieces])[piece_of_row]),
            "is_oversized": column(np.array([int(piece.chunk.is_oversized) for piece in pieces])[piece_of_row]),
            "file": pa.DictionaryArray.from_arrays(column(piece_of_row), files, safe=False),
        }
    )


def _views(block: Block, number: int) -> NDArray[np.int32]:
    """Arrow's views of a block's records, which let DuckDB read the bytes where they lie.

    A view is a length, and then either up to 12 bytes, or the first four, a buffer's number and an offset.
    """
    sizes = block.ends - block.starts
    views = np.column_stack([sizes, sizes, np.full_like(sizes, number), block.starts]).astype(np.int32)
    text = views.view(np.uint8)[:, 4:]
    text[:, :4] = np.frombuffer(block.data, np.uint8).take(block.starts[:, None] + np.arange(4), mode="clip")
    for short in np.flatnonzero(sizes <= 12).tolist():
        text[short] = list(block.record(short).ljust(12, b"\0"))
    return views
