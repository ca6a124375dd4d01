"""The raw records: Parquet files in data/private/raw/, which the views in the schema `raw` read.

They hold prompts. A DuckDB file keeps deleted rows in its free blocks until all of it is copied, whereas these are
removed a file at a time. A file never changes, and counts only while the warehouse lists it. So it is written before
the commit that lists it, and deleted after the one that no longer does.
"""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from agentmart.errors import AgentmartError
from agentmart.home import STREAMS
from agentmart.storage.disk import sync
from agentmart.storage.sql import Connection, literal, scalar, transaction

if TYPE_CHECKING:
    import pyarrow as pa


# What the models had read of the records whose content was pruned. Each is a table in `stored`, with a view in `raw`.
KEPT = ("kept_records", "kept_spans")
COLUMNS = {
    "batch_id": "bigint",
    "record_id": "bigint",  # Rises with batch, file and line, across all streams.
    "loaded_at": "timestamp",
    "content_id": "bigint",
    "file": "varchar",
    "line": "bigint",
    "is_oversized": "bigint",
    "record": "blob",
}
# One thread reads a row group, and holds all of it.
GROUP_BYTES = 4 << 20
# Files under each of these sizes are merged, once there are this many.
_MERGED_BYTES, _MERGED_COUNT = (64 << 10, 1 << 20), 32

_VIEW = """
create or replace view stored.{stream} as
select
    batch_id, record_id, loaded_at, content_id, file, line, payload,
    case
        when is_oversized then 'the record is over 64 MiB; only its start is kept'
        when payload is null then 'the record is not UTF-8 text; save the file as UTF-8'
        else reason
    end as problem,
    case when payload is null then record end as bytes
from (
    select *, case when is_oversized = 0 then try(decode(record)) end as payload
    from read_parquet(
        [{folder} || name for name in coalesce(getvariable('raw_files'), ['{stream}.*']) if name like '{stream}.%'],
        hive_partitioning = false
    )
)
left join state.set_aside using (record_id);
create or replace view raw.{stream} as from stored.{stream}
"""


def create(con: Connection, folder: Path) -> None:
    """DuckDB needs at least one file for each stream, so each has an empty one that is always read."""
    folder.mkdir(exist_ok=True)
    con.execute("insert into state.raw_folder values (?)", [str(folder)])
    columns = ", ".join(f"null::{type_} as {name}" for name, type_ in COLUMNS.items())
    for stream in STREAMS:
        con.execute(f"copy (select {columns} limit 0) to {literal(path := folder / f'{stream}.empty.parquet')}")
        sync(path)
        con.execute("insert into state.raw_files (stream, name) values (?, ?)", [stream, path.name])
    sync(folder)
    sync(folder.parent)


def define(con: Connection, folder: Path) -> None:
    con.execute("update state.raw_folder set path = ?", [str(folder)])
    for stream in STREAMS:
        con.execute(_VIEW.format(stream=stream, folder=literal(glob.escape(f"{folder}/"))))


def prepare(con: Connection, folder: Path) -> None:
    """Follows a home that has moved, and clears up after a writer that was killed."""
    present = set(os.listdir(folder)) if folder.exists() else set()
    if missing := _listed(con) - present:
        raise AgentmartError(
            f"{folder} lacks {len(missing):,} of the warehouse's files, such as {min(missing)}. "
            "Restore that folder and the warehouse from the same backup."
        )
    if _folder(con) != folder:
        with transaction(con):
            define(con, folder)
    delete_unlisted(con)


def add(con: Connection, stream: str, groups: Iterable[pa.Table]) -> None:
    """Writes one file with a row group for each table, and lists it in the caller's transaction."""
    if row := write(_folder(con), stream, groups):
        con.execute("insert into state.raw_files values (?, ?, ?, ?, ?, ?)", row)


def write(folder: Path, stream: str, groups: Iterable[pa.Table]) -> list[object] | None:
    """Returns the file's row for state.raw_files. With no records there is no file."""
    import numpy as np
    from pyarrow import parquet

    groups = (group for group in groups if group.num_rows)
    if (first := next(groups, None)) is None:
        return None
    path, last_batch, ends = folder / f"{stream}.{uuid4().hex}.parquet", 0, list[int]()
    numbered = ("record_id", "line")
    with parquet.ParquetWriter(
        path,
        first.schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=[name for name in COLUMNS if name not in (*numbered, "record")],
        column_encoding=dict.fromkeys(numbered, "DELTA_BINARY_PACKED"),
        write_statistics=["batch_id", "record_id", "content_id"],
        store_schema=False,
    ) as writer:
        for group in chain([first], groups):
            writer.write_table(group, row_group_size=group.num_rows)
            batches, ids = (np.from_dlpack(group[name].combine_chunks()) for name in ("batch_id", "record_id"))
            last_batch = max(last_batch, int(batches.max()))
            ends += int(ids.min()), int(ids.max())
    sync(path)
    sync(folder)
    return [stream, path.name, last_batch, min(ends), max(ends), path.stat().st_size]


def rewrite(con: Connection, records: str, change: Callable[[pa.Table], pa.Table]) -> None:
    """Passes each row group of the files that may hold the record_ids in the table `records` through `change`."""
    for stream, name in con.execute(
        f"delete from state.raw_files "
        f"where exists (from {records} where record_id between first_record and last_record) returning stream, name"
    ).fetchall():
        add(con, stream, map(change, _groups(_folder(con) / name)))


def merge_small(con: Connection) -> None:
    """Each cycle leaves a file, and each file slows a search of them all."""
    import pyarrow as pa

    size_class = " + ".join(f"(size >= {size})::int" for size in _MERGED_BYTES)
    for stream, names in con.execute(
        f"select stream, list(name order by first_record)[:{2 * _MERGED_COUNT}] from state.raw_files "
        f"where size < {_MERGED_BYTES[-1]} group by stream, {size_class} having count(*) >= {_MERGED_COUNT}"
    ).fetchall():
        folder = _folder(con)
        with transaction(con):
            con.execute("delete from state.raw_files where list_contains(?, name)", [names])
            add(con, stream, map(pa.concat_tables, grouped(g for name in names for g in _groups(folder / name))))
        for name in names:
            (folder / name).unlink()


def grouped[Part: Any](parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Runs of parts that each make a row group, by their `nbytes`."""
    group, size = list[Part](), 0
    for part in parts:
        if group and size + part.nbytes > GROUP_BYTES:
            yield group
            group, size = [], 0
        group.append(part)
        size += part.nbytes
    if group:
        yield group


def delete_unlisted(con: Connection) -> None:
    folder = _folder(con)
    if unlisted := set(os.listdir(folder)) - _listed(con):
        for name in unlisted:
            (folder / name).unlink()
        sync(folder)


def skip_until(con: Connection, batch: int | None) -> None:
    """Spares this connection's views from opening the files that end with `batch` or before. None undoes that."""
    names = f"select list(name) from state.raw_files where last_batch > {batch} or last_batch is null"
    con.execute("reset variable raw_files" if batch is None else f"set variable raw_files = ({names})")


@contextmanager
def only(con: Connection, where: str) -> Iterator[None]:
    """A transaction that is rolled back, in which there are no raw records but these."""
    con.begin()
    try:
        for name in (*STREAMS, *KEPT):
            con.execute(f"create or replace view raw.{name} as from stored.{name} where {where}")
        yield
    finally:
        con.rollback()
        skip_until(con, None)


def _groups(path: Path) -> Iterator[pa.Table]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        yield from (file.read_row_group(number, use_threads=False) for number in range(file.num_row_groups))


def _folder(con: Connection) -> Path:
    return Path(scalar(con, "from state.raw_folder"))


def _listed(con: Connection) -> set[str]:
    return {name for (name,) in con.execute("select name from state.raw_files").fetchall()}
