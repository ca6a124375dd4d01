"""Opens data/warehouse.duckdb."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.storage import raw, schema
from agentmart.storage.disk import sync
from agentmart.storage.sql import OFFLINE, Connection, literal, scalar, transaction

FORMAT_VERSION = len(schema.STEPS)
# Counted as one more stream, whose batches hold no records.
PRICE_CHANGES = "price_changes"

# DuckDB cannot tell how few rows a new batch has, and may build a hash table of all history to join them with. Our
# models put the small side of each join on the right, and run with this setting.
JOIN_REORDERING = "join_order,build_side_probe_side"
JOINS_AS_WRITTEN = f"set disabled_optimizers = '{JOIN_REORDERING}'"

# A checkpoint merges this many runs of small row groups in each table, which bounds its pause.
MERGES = 4
KEPT_CACHE = "200MB"


class NewerFormatError(AgentmartError):
    """No retry can help: only an upgrade."""


def config() -> dict[str, Any]:
    """DuckDB's settings, for the loader and for dbt alike."""
    return OFFLINE | {
        "memory_limit": os.environ.get("AGENTMART_MEMORY_LIMIT", "1GB"),
        # Up to this much of the limit is a pool of blocks, which saves fetching fresh pages from the kernel.
        "block_allocator_memory": "700MB",
        "preserve_insertion_order": False,
        # After a join or a filter, DuckDB would gather 2,048 raw records before going on, however large they are.
        "enable_caching_operators": False,
        "write_buffer_row_group_count": 1,
        "max_vacuum_tasks": MERGES,
    }


def shrink_cache(con: Connection) -> None:
    """DuckDB keeps every block that it writes until memory runs short, though few are read again. No query may run."""
    try:
        with suppress(duckdb.OutOfMemoryException):
            con.execute(f"set memory_limit = '{KEPT_CACHE}'")
    finally:
        con.execute(f"set memory_limit = {literal(config()['memory_limit'])}")


def merge_tiny_row_groups(home: Home) -> None:
    """Each checkpoint adds one to every small table, and a scan reads a whole block for each. The file must be closed.

    Merging the large tables' row groups too would take seconds.
    """
    with duckdb.connect(config=config()) as con:
        con.execute(f"attach {literal(home.warehouse.resolve())} as warehouse (row_group_size 2048)")
        con.execute("pragma force_checkpoint; checkpoint warehouse")


def format_of(con: Connection, home: Home) -> int:
    """0 for a warehouse with no tables yet. Refuses a format that is newer than this code."""
    try:
        version: int = scalar(con, "select version from state.format")
    except duckdb.CatalogException:
        return 0
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{home.warehouse} has storage format {version}, and this agentmart reads format "
            f"{FORMAT_VERSION}. Upgrade agentmart."
        )
    return version


def prepare(con: Connection, home: Home) -> None:
    """Readies a new connection, creating or upgrading the loader's tables if need be."""
    con.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false")
    for version in range(format_of(con, home), FORMAT_VERSION):
        with transaction(con):
            schema.STEPS[version](con, home)
            con.execute("update state.format set version = ?", [version + 1])
    raw.prepare(con, home.raw)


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
    _clear_leftovers(home)
    if home.warehouse.exists() and not home.warehouse.is_symlink():  # A copy, put here to restore it.
        Path(f"{real}.wal").unlink(missing_ok=True)
        if (log := Path(f"{home.warehouse}.wal")).exists():
            log.replace(f"{real}.wal")
        home.warehouse.replace(real)
    if not real.exists():
        draft = real.with_suffix(".new")
        duckdb.connect(draft).close()
        draft.rename(real)
    if not home.warehouse.is_symlink():
        home.warehouse.symlink_to(real.relative_to(home.data))


def _clear_leftovers(home: Home) -> None:
    """Deletes the raw data that a killed writer left in spill files, a new warehouse or a backup."""
    private = private_folder(home)
    for path in (*private.glob("*.tmp/*"), *private.glob("warehouse.new"), *private.glob("warehouse.new.wal")):
        path.unlink()
    if (link := backup_link(home)).is_symlink():
        shutil.rmtree(link.readlink(), ignore_errors=True)
        link.unlink()


def backup_link(home: Home) -> Path:
    """Leads to the scratch folder of a backup that has not ended."""
    return private_folder(home) / "unfinished-backup"


def private_folder(home: Home) -> Path:
    """The owner's alone, for the raw records, and for the warehouse with its log and its spill files."""
    home.private.mkdir(mode=0o700, exist_ok=True)
    return home.private


def last_batches(con: Connection) -> dict[str, int]:
    """For each stream, the last batch that held any of its records."""
    return dict(con.execute("select stream, batch_id from state.streams").fetchall())


def last_batch(con: Connection) -> int:
    return max(last_batches(con).values())


def is_removing(con: Connection) -> bool:
    """Whether records that were removed may still be in the marts, or in the file's free blocks."""
    return bool(con.execute("from state.removals").fetchall())


def compact(con: Connection, home: Home) -> None:
    """Ends a removal, and closes `con`. DuckDB does not give freed blocks back, so the rest is copied to a new file."""
    new = private_folder(home) / "warehouse.new"
    try:
        con.execute(f"attach {literal(new)} as compact")
        # In order, because a cycle skips old rows by their position.
        con.execute("set preserve_insertion_order = true; copy from database warehouse to compact")
        con.execute("delete from compact.state.removals; checkpoint compact; detach compact")
        con.execute("checkpoint")  # The old file's log must not outlive it.
        con.close()
        new.replace(home.warehouse.resolve())
    finally:
        new.unlink(missing_ok=True)
    sync(new.parent)
