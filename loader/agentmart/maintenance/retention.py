"""Removes raw records on request: old ones (`prune`), or one file's (`forget`). The marts are then rebuilt."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from agentmart import queries
from agentmart.errors import AgentmartError
from agentmart.home import STREAMS, Home
from agentmart.pipeline import Pipeline, discard_models, open_pipeline
from agentmart.storage import warehouse
from agentmart.storage.sql import scalar


def prune(home: Home, before: date, dry_run: bool = False) -> int:
    """Removes what happened before midnight of `before`, in the reporting time zone. Returns how many records."""
    with _current_pipeline(home) as pipeline:
        con = pipeline.connection()
        cutoff = queries.midnight(con, before)
        if cutoff.replace(tzinfo=UTC) > datetime.now(UTC):
            raise AgentmartError(f"{before} is in the future. Every event until then would be filtered out.")
        queries.mark_records_before(con, "doomed", cutoff)
        count: int = scalar(con, "select count(*) from doomed")
        if not dry_run:
            with warehouse.transaction(con):
                for stream in STREAMS:
                    con.execute(f"delete from stored.{stream} where record_id in (from doomed)")
                con.execute("insert into raw.retention values (?)", [cutoff])
                discard_models(con)
            _rebuild(pipeline)
        return count


def forget(home: Home, path: str | Path) -> int:
    """Removes what was loaded from a file, or from every file in a folder. Returns how many records.

    A forgotten file that is still in the inbox is not loaded again unless it changes.
    """
    with _current_pipeline(home) as pipeline:
        con = pipeline.connection()
        is_named = "({0} = $name or starts_with({0}, $name || '/'))"
        sources = [f"select content_id from raw.{s} where {is_named.format('file')}" for s in STREAMS]
        sources.append(f"select content_id from state.files where {is_named.format('name')} and content_id > 0")
        # `path` may be as the shell completes it, or as rejected_records prints it.
        for name in (home.name_of(home.locate(path)), str(Path(path))):
            con.execute(f"create or replace temp table doomed as {' union '.join(sources)}", {"name": name})
            if scalar(con, "select count(*) from doomed"):
                break
        else:
            raise AgentmartError(f"Nothing was loaded from {path}.")
        with warehouse.transaction(con):
            count = 0
            for stream in STREAMS:
                count += scalar(con, f"select count(*) from raw.{stream} where content_id in (from doomed)")
                con.execute(f"delete from stored.{stream} where content_id in (from doomed)")
            con.execute("delete from state.contents where content_id in (from doomed)")
            con.execute("delete from state.files where content_id in (from doomed) and name not like 'inbox/%'")
            con.execute(
                "update state.files set content_id = null, unread = 0, problem = null where content_id in (from doomed)"
            )
            discard_models(con)
        _rebuild(pipeline)
        return count


@contextmanager
def _current_pipeline(home: Home) -> Iterator[Pipeline]:
    """Nothing is removed unless the marts can be built again afterwards."""
    with open_pipeline(home.require()) as pipeline:
        pipeline.transform(core_only=False)
        _require_build(pipeline)
        yield pipeline


def _rebuild(pipeline: Pipeline) -> None:
    pipeline.plan = None
    pipeline.update()
    _require_build(pipeline)
    pipeline.publisher.generations.drop_spares()
    # DuckDB reuses freed blocks but does not give them back, so the warehouse is copied to a new file.
    compact = warehouse.private_folder(pipeline.home) / "warehouse.new"
    warehouse.copy(pipeline.connection(), compact)
    pipeline.connection().execute("checkpoint")  # The old file's log must not outlive it.
    pipeline.close()
    compact.replace(pipeline.home.warehouse.resolve())
    warehouse.sync(compact.parent)


def _require_build(pipeline: Pipeline) -> None:
    if pipeline.build_problem:
        raise AgentmartError(pipeline.build_problem)
