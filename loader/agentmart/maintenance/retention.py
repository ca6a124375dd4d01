"""Removes what is old: whole records, or only their content."""

from datetime import UTC, date, datetime

from agentmart import queries, times
from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.maintenance import holders, removal
from agentmart.maintenance.removal import Removed
from agentmart.pipeline import Pipeline
from agentmart.storage import raw
from agentmart.storage.sql import Connection, identifier


def prune(home: Home, before: date, dry_run: bool = False) -> Removed:
    """Removes what happened before midnight of `before`, in the reporting time zone."""
    with removal.built_pipeline(home) as pipeline:
        con = pipeline.connection()
        cutoff = times.parse(before.isoformat(), queries.zone(con))
        if cutoff.replace(tzinfo=UTC) > datetime.now(UTC):
            raise AgentmartError(f"{before} is in the future. Every event until then would be filtered out.")
        queries.mark_records_before(con, "doomed", cutoff)
        removed = Removed(removal.count_doomed(con))

        def remove() -> None:
            removal.remove_whole(con, "pruned")
            con.execute("insert into raw.retention values (?)", [cutoff])

        if not dry_run:
            removed.notes = removal.commit(pipeline, "pruned", remove)
        return removed


def prune_content(home: Home, before: str, dry_run: bool = False) -> Removed:
    """Keeps of old records only what the models have read. `before` is as `times.parse` takes it."""
    with removal.built_pipeline(home) as pipeline:
        return strip(pipeline, before, dry_run)


def strip(pipeline: Pipeline, before: str, dry_run: bool = False) -> Removed:
    """The models must be up to date."""
    con = pipeline.connection()
    queries.mark_content_before(con, "doomed", times.parse(before, queries.zone(con)))
    removed = Removed(removal.count_doomed(con))
    removed.holders = holders.of(con, pipeline.home, also_fates=("stripped", "pruned"))
    if dry_run or not removed.records:
        con.execute("drop table doomed")
        return removed
    # Only if a model has copied content does the work follow all history.
    has_copies = bool(con.execute("from state.content_copies").fetchall())

    def remove() -> None:
        for model, kept in zip((queries.STAGED_RECORDS, queries.STAGED_SPANS), raw.KEPT, strict=True):
            _keep_rows(con, model, f"stored.{kept}")
        removal.remove_raw(con, "stripped")
        if has_copies and pipeline.plan and not pipeline.plan.copies_content:
            con.execute("delete from state.content_copies")

    removed.notes = removal.commit(pipeline, "stripped of their content", remove, rebuilds=has_copies)
    return removed


def _keep_rows(con: Connection, model: str, kept: str) -> None:
    columns = {
        row[0]: row[1] for row in con.execute(f"describe select * exclude (error_message) from {model}").fetchall()
    }
    present = {row[0].lower() for row in con.execute(f"describe {kept}").fetchall()}
    for name, type_ in columns.items():
        if name.lower() not in present:
            con.execute(f"alter table {kept} add column {identifier(name)} {type_}")
    chosen = ", ".join(map(identifier, columns))
    con.execute(f"insert into {kept} by name select {chosen} from {model} where record_id in (from doomed)")
