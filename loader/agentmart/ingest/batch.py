"""Gathers records into one numbered micro-batch and stores it."""

import time
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from agentmart.ingest.framing import Block, Numbers
from agentmart.ingest.source import Chunk
from agentmart.storage import raw
from agentmart.storage.sql import Connection

# A batch's size counts each record as one row, and one more for each ROW_BYTES of it.
BATCH_ROWS, ROW_BYTES = 480_000, 512


@dataclass
class Piece:
    name: str
    content_id: int
    chunk: Chunk
    first_record: int  # Counted from the start of the batch.

    @property
    def nbytes(self) -> int:
        return len(self.chunk.block.data)


class Batch:
    def __init__(self) -> None:
        self.records = self.rows = self.nbytes = 0
        self.pieces: dict[str, list[Piece]] = defaultdict(list)

    def add(self, stream: str, name: str, content_id: int, chunk: Chunk) -> None:
        block = chunk.block
        if count := len(block.starts):
            self.pieces[stream].append(Piece(name, content_id, chunk, self.records))
            self.rows += count + int(((block.ends - block.starts) // ROW_BYTES).sum())
            self.records += count
            self.nbytes += len(block.data)


def append(con: Connection, batch: Batch) -> None:
    """In the caller's transaction."""
    if not batch.records:
        return
    ((batch_id, first_id),) = con.execute("select max(batch_id) + 1, max(record_id) + 1 from state.streams").fetchall()
    micros = time.time_ns() // 1000
    for stream, pieces in batch.pieces.items():
        raw.add(con, stream, (_to_arrow(group, batch_id, first_id, micros) for group in raw.grouped(pieces)))
    con.execute(f"insert into state.batches values ({batch_id}, make_timestamp({micros}))")
    con.execute(
        "update state.streams set batch_id = ?, record_id = ? where list_contains(?, stream)",
        [batch_id, first_id + batch.records - 1, list(batch.pieces)],
    )


def _to_arrow(pieces: list[Piece], batch_id: int, first_id: int, micros: int) -> pa.Table:
    """Arrays are made from buffers: `pa.array` imports pandas."""
    blocks = [piece.chunk.block for piece in pieces]
    counts = [len(block.starts) for block in blocks]
    piece_of_row = np.repeat(np.arange(len(pieces)), counts)
    views = np.concatenate([_views(block, number) for number, block in enumerate(blocks)])

    def array(type_: pa.DataType, length: int, *buffers: object) -> pa.Array:
        return pa.Array.from_buffers(type_, length, [None, *map(pa.py_buffer, buffers)])

    def column(values: Numbers) -> pa.Array:
        return array(pa.int64(), len(values), values)

    names = [piece.name.encode() for piece in pieces]
    files = array(pa.large_string(), len(names), np.cumsum([0, *map(len, names)]), b"".join(names))
    places = np.concatenate([np.arange(n) + p.first_record for p, n in zip(pieces, counts, strict=True)])
    return pa.table(
        {
            "batch_id": column(np.full(len(views), batch_id)),
            "record_id": column(places + first_id),
            "loaded_at": array(pa.timestamp("us"), len(views), np.full(len(views), micros)),
            "content_id": column(np.array([piece.content_id for piece in pieces])[piece_of_row]),
            "file": pa.DictionaryArray.from_arrays(column(piece_of_row), files, safe=False),
            "line": column(np.concatenate([piece.chunk.block.lines + piece.chunk.first_line for piece in pieces])),
            "is_oversized": column(np.array([int(piece.chunk.is_oversized) for piece in pieces])[piece_of_row]),
            "record": array(pa.binary_view(), len(views), views, *(block.data for block in blocks)),
        }
    )


def _views(block: Block, number: int) -> NDArray[np.int32]:
    """Arrow's views of a block's records, which let it read the bytes where they lie.

    A view is a length, and then either up to 12 bytes, or the first four, a buffer's number and an offset.
    """
    sizes = block.ends - block.starts
    views = np.column_stack([sizes, sizes, np.full_like(sizes, number), block.starts]).astype(np.int32)
    text = views.view(np.uint8)[:, 4:]
    text[:, :4] = np.frombuffer(block.data, np.uint8).take(block.starts[:, None] + np.arange(4), mode="clip")
    for short in np.flatnonzero(sizes <= 12).tolist():
        text[short] = list(block.record(short).ljust(12, b"\0"))
    return views
