"""Opens data/warehouse.duckdb, and defines the tables that the loader owns."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from agentmart.errors import AgentmartError
from agentmart.home import STREAMS, Home
from agentmart.storage.sql import OFFLINE, Connection, literal, scalar

FORMAT_VERSION = 1

# DuckDB reads and compresses 2,048 rows at a time, however large they are. So a long record is followed by a spacer
# row for each SPACING bytes of it, which bounds that memory. Spacers have line 0, and the views in `raw` hide them.
SPACING = 512

RAW_TABLE = """
create table stored.{stream} (
    batch_id bigint not null,
    record_id bigint not null,               -- rises with batch, file and line, across all streams
    loaded_at timestamp not null,
    content_id bigint not null,
    file varchar not null,
    line bigint not null,
    payload varchar using compression zstd,  -- null where there is a problem
    problem varchar,                         -- why the record is not text that the models can read
    bytes blob                               -- its bytes, in that case
);
create view raw.{stream} as from stored.{stream} where line > 0;
"""

SCHEMA = """
create schema stored;
create schema raw;
create table raw.retention (cutoff timestamp not null);

create schema state;
create table state.format (version integer not null);
create table state.streams (stream varchar, batch_id bigint, record_id bigint);
create table state.contents (
    content_id bigint, stream varchar, name varchar, head varchar, is_document boolean,
    position bigint, newlines bigint, checksum bigint, tail_checksum bigint
);
create table state.files (
    stream varchar, name varchar, inode ubigint, size bigint, mtime_ns bigint, ctime_ns bigint,
    content_id bigint, unread bigint, problem varchar
);
create table state.models (name varchar, fingerprint varchar, build varchar, batch_id bigint, statements varchar);
create table state.user_models (name varchar, build varchar, batch_id bigint, problem varchar);
create table state.plan (plan varchar);

-- The last good copy of each of the user's published models.
create schema held;
"""


# DuckDB cannot tell how few rows a new batch has, and may build a hash table of all history to join them with. Our
# models put the small side of each join on the right, and run with this setting.
JOIN_REORDERING = "join_order,build_side_probe_side"
JOINS_AS_WRITTEN = f"set disabled_optimizers = '{JOIN_REORDERING}'"

# A checkpoint merges this many runs of small row groups in each table, which bounds its pause.
MERGES = 4


class NewerFormatError(AgentmartError):
    """No retry can help: only an upgrade."""


def config() -> dict[str, Any]:
    """DuckDB's settings, for the loader and for dbt alike."""
    return OFFLINE | {
        "memory_limit": os.environ.get("AGENTMART_MEMORY_LIMIT", "1GB"),
        # Up to this much of the limit is a pool of blocks, which saves fetching fresh pages from the kernel.
        "block_allocator_memory": "700MB",
        "preserve_insertion_order": False,
        "write_buffer_row_group_count": 1,
        "max_vacuum_tasks": MERGES,
    }


def is_prepared(con: Connection, home: Home) -> bool:
    """Whether the loader's tables exist. Refuses a format that is newer than this code."""
    try:
        version = scalar(con, "select version from state.format")
    except duckdb.CatalogException:
        return False
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{home.warehouse} has storage format {version}, and this agentmart reads format "
            f"{FORMAT_VERSION}. Upgrade agentmart."
        )
    return True


def prepare(con: Connection, home: Home) -> None:
    """Readies a new connection, creating the loader's tables if need be."""
    con.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false")
    if not is_prepared(con, home):
        with transaction(con):
            con.execute(SCHEMA + "".join(RAW_TABLE.format(stream=stream) for stream in STREAMS))
            con.execute("insert into state.format values (?)", [FORMAT_VERSION])
            con.execute("insert into state.streams select unnest(?), 0, 0", [list(STREAMS)])
    con.execute("create table if not exists state.failed_tests (id varchar, name varchar)")


def connect(home: Home) -> Connection:
    """Opens the warehouse. The caller must hold the turn."""
    create(home)
    con = duckdb.connect(home.warehouse, config=config())
    try:
        prepare(con, home)
    except BaseException:
        con.close()
        raise
    return con


def create(home: Home) -> None:
    """Makes an empty file if there is none, by rename: DuckDB cannot open one whose creation was cut short."""
    real = private_folder(home) / home.warehouse.name
    if home.warehouse.exists() and not home.warehouse.is_symlink():  # A copy, put here to restore it.
        Path(f"{real}.wal").unlink(missing_ok=True)
        if (log := Path(f"{home.warehouse}.wal")).exists():
            log.replace(f"{real}.wal")
        home.warehouse.replace(real)
    if not real.exists():
        draft = real.with_suffix(".new")
        draft.unlink(missing_ok=True)
        duckdb.connect(draft).close()
        draft.rename(real)
    if not home.warehouse.is_symlink():
        home.warehouse.symlink_to(real.relative_to(home.data))


def private_folder(home: Home) -> Path:
    """Prompts are in the warehouse, its log and its spill files, so it is a link into a folder of the owner's alone."""
    folder = home.data / "private"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def transaction(con: Connection) -> Iterator[None]:
    con.begin()
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):  # The first error is the one to report.
            con.rollback()
        raise
    con.commit()


def last_batches(con: Connection) -> dict[str, int]:
    """For each stream, the last batch that held any of its records."""
    return dict(con.execute("select stream, batch_id from state.streams").fetchall())


def last_batch(con: Connection) -> int:
    return max(last_batches(con).values())


def copy(con: Connection, target: Path) -> None:
    """Writes the whole warehouse to a new file, with no free blocks. `target` is overwritten."""
    for leftover in (target, Path(f"{target}.wal")):
        leftover.unlink(missing_ok=True)
    con.execute(f"attach {literal(target)} as duplicate")
    # In order, because a cycle skips old rows by their position.
    con.execute("set preserve_insertion_order = true; copy from database warehouse to duplicate")
    con.execute("checkpoint duplicate; detach duplicate; set preserve_insertion_order = false")


def sync(path: Path) -> None:
    """Makes a file, or the names in a folder, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
