"""Removes the records of a file, or of a customer."""

import json
import sys
from functools import partial
from pathlib import Path

from agentmart.alerts import incidents
from agentmart.errors import AgentmartError
from agentmart.home import STREAMS, Home
from agentmart.ingest import inbox, otlp
from agentmart.ingest.files import read_files
from agentmart.ingest.tidy import remove_received
from agentmart.maintenance import customers, holders, removal
from agentmart.maintenance.removal import Removed
from agentmart.pipeline import Pipeline
from agentmart.storage import raw
from agentmart.storage.sql import Connection

_IS_NAMED = "(name = $1 or starts_with(name, $1 || '/'))"

# For a file, what it holds or else last held. For a folder, all that its files have held.
_CONTENTS = f"""
select content_id from state.files where {_IS_NAMED} and (not is_empty or name <> $1)
union select content_id from state.departures where starts_with(name, $1 || '/')
union select arg_max(content_id, left_at) from state.departures
    where name = $1 and $1 not in (select name from state.files)
"""


def forget(home: Home, path: str | Path, dry_run: bool = False) -> Removed:
    """Removes the records that a file holds, or last held if it is gone, or a folder's."""
    with removal.built_pipeline(home) as pipeline:
        _load_inbox(pipeline)
        con = pipeline.connection()
        # `path` may be as the shell completes it, or as rejected_records prints it.
        for name in (home.name_of(home.locate(path)), str(Path(path))):
            _read_again(pipeline, name)
            _mark_records_of(con, name)
            if (removed := Removed(removal.count_doomed(con))).records:
                if not dry_run:
                    remove = partial(removal.remove_whole, con, "forgotten")
                    removed.notes = removal.commit(pipeline, "forgotten", remove, is_erasure=True)
                return removed
        raise AgentmartError(f"Nothing was loaded from {path}, or it is already forgotten.")


def forget_customer(home: Home, labels: dict[str, str], dry_run: bool = False) -> Removed:
    """Erases the records and spans that have all these values, of tenant_id or of dimensions."""
    with removal.built_pipeline(home) as pipeline:
        _load_inbox(pipeline)
        con = pipeline.connection()
        removed = Removed(*customers.mark(con, labels))
        if not removal.count_doomed(con):
            described = " and ".join(f"the {name} {value}" for name, value in labels.items())
            raise AgentmartError(f"No record or span has {described}. Values are case-sensitive.")
        removed.holders = holders.of(con, home)
        if not dry_run:
            incidents.forget(home, labels)
            removed.notes = removal.commit(pipeline, "erased", partial(_erase, con), is_erasure=True)
            incidents.forget(home, labels)  # The daemon has gone on checking the old marts.
        return removed


def _erase(con: Connection) -> None:
    mixed = dict(
        con.execute("select record_id, list(span_place) from doomed_spans where is_mixed group by 1").fetchall()
    )

    def remains(record_id: int, text: bytes) -> bytes | None:
        if record_id not in mixed:
            return None
        export = json.loads(text, strict=False)
        otlp.drop_spans(export, mixed[record_id])
        return otlp.to_bytes(export)

    removal.remove_raw(con, "erased", remains)
    records, spans = raw.KEPT
    con.execute(f"delete from stored.{records} where record_id in (from doomed)")
    con.execute(
        f"delete from stored.{spans} where (record_id, span_place) in (select record_id, span_place from doomed_spans)"
    )


def _load_inbox(pipeline: Pipeline) -> None:
    """What is still waiting there would otherwise come in afterwards."""
    pipeline.intake.scan()
    if pipeline.intake.load(sys.maxsize, is_final=True):
        pipeline.update()
    remove_received(pipeline.home, pipeline.intake.ledger)


def _read_again(pipeline: Pipeline, name: str) -> None:
    """Since the last load, the file may have become the shorter of two copies."""
    known = read_files(pipeline.connection(), _IS_NAMED, name)
    found = [file for stream, each in known if stream for file in inbox.walk(stream, str(pipeline.home.root / each))]
    pipeline.intake.offer_named(found, even_unchanged=True)
    pipeline.intake.load(sys.maxsize, is_final=True)


def _mark_records_of(con: Connection, name: str) -> None:
    con.execute(f"create or replace temp table named as {_CONTENTS}", [name])
    unstored = "record_id in (select record_id from state.unstored where content_id in (from named))"
    own = [f"select record_id from raw.{stream} where content_id in (from named) or {unstored}" for stream in STREAMS]
    own += [f"select record_id from raw.{kept} where {unstored}" for kept in raw.KEPT]
    con.execute(f"create or replace temp table doomed as {' union '.join(own)}")
