"""Removes raw records on request: old ones (`prune`), or one file's (`forget`). The marts are then rebuilt."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from agentmart import queries
from agentmart.errors import AgentmartError, explain
from agentmart.home import STREAMS, Home
from agentmart.ingest import inbox, repeats
from agentmart.ingest.files import read_files
from agentmart.pipeline import Pipeline, open_pipeline
from agentmart.storage import warehouse
from agentmart.storage.sql import Connection, scalar
from agentmart.transform.plan import discard_models

_IS_NAMED = "(name = $1 or starts_with(name, $1 || '/'))"

# For a file, what it holds or else last held. For a folder, all that its files have held.
_CONTENTS = f"""
select content_id from state.files where {_IS_NAMED} and (not is_empty or name <> $1)
union select content_id from state.departures where starts_with(name, $1 || '/')
union select arg_max(content_id, left_at) from state.departures
    where name = $1 and $1 not in (select name from state.files)
"""


def prune(home: Home, before: date, dry_run: bool = False) -> int:
    """Removes what happened before midnight of `before`, in the reporting time zone. Returns how many records."""
    with _built_pipeline(home) as pipeline:
        pipeline.transform(core_only=False)
        con = pipeline.connection()
        cutoff = queries.midnight(con, before)
        if cutoff.replace(tzinfo=UTC) > datetime.now(UTC):
            raise AgentmartError(f"{before} is in the future. Every event until then would be filtered out.")
        queries.mark_records_before(con, "doomed", cutoff)
        count: int = scalar(con, "select count(*) from doomed")
        if not dry_run:
            with _removal(pipeline, "pruned"):
                con.execute("insert into raw.retention values (?)", [cutoff])
        return count


def forget(home: Home, path: str | Path) -> int:
    """Removes the records that a file holds, or last held if it is gone, or a folder's. Returns how many."""
    with _built_pipeline(home) as pipeline:
        con = pipeline.connection()
        # `path` may be as the shell completes it, or as rejected_records prints it.
        for name in (home.name_of(home.locate(path)), str(Path(path))):
            _read_again(pipeline, name)
            if count := _mark_records_of(con, name):
                with _removal(pipeline, "forgotten"):
                    return count
        raise AgentmartError(f"Nothing was loaded from {path}, or it is already forgotten.")


def _read_again(pipeline: Pipeline, name: str) -> None:
    """Since the last load, the file may have been rotated, or have become the shorter of two copies."""
    home, intake = pipeline.home, pipeline.intake
    intake.scan()
    intake.load(sys.maxsize, is_final=True)
    known = read_files(pipeline.connection(), _IS_NAMED, name)
    found = [file for stream, each in known if stream for file in inbox.walk(stream, str(home.root / each))]
    intake.offer_named(found, even_unchanged=True)
    intake.load(sys.maxsize, is_final=True)


def _mark_records_of(con: Connection, name: str) -> int:
    con.execute(f"create or replace temp table named as {_CONTENTS}", [name])
    shared = "select record_id from state.unstored where content_id in (from named)"
    own = (
        f"select record_id from raw.{s} where content_id in (from named) or record_id in ({shared})" for s in STREAMS
    )
    con.execute(f"create or replace temp table doomed as {' union all '.join(own)}")
    count: int = scalar(con, "select count(*) from doomed")
    return count


@contextmanager
def _built_pipeline(home: Home) -> Iterator[Pipeline]:
    """Nothing is removed unless the marts can be built again afterwards."""
    with open_pipeline(home.require()) as pipeline:
        pipeline.build()
        _require_build(pipeline)
        yield pipeline


@contextmanager
def _removal(pipeline: Pipeline, fate: str) -> Iterator[None]:
    """Removes the records in the table `doomed`, in one transaction with the block."""
    con = pipeline.connection()
    try:
        with warehouse.transaction(con):
            yield
            for stream in STREAMS:
                repeats.remove(con, stream, "record_id in (from doomed)", fate)
            con.execute("insert into state.removals values (?)", [fate])
            discard_models(con)
    except Exception as error:
        raise AgentmartError(f"Nothing was {fate}: {explain(error)}") from error
    try:
        pipeline.plan = None
        pipeline.update()
        _require_build(pipeline)
    except Exception as error:
        raise AgentmartError(
            f"The records are {fate} for good, but may still be in the marts and on disk: {explain(error)}\n"
            "Once that is mended, the next `agentmart load` or `watch` finishes the work."
        ) from error


def _require_build(pipeline: Pipeline) -> None:
    if pipeline.build_problem:
        raise AgentmartError(pipeline.build_problem)
