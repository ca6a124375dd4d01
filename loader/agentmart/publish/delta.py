"""Gives the draft the rows that it lacks. The work follows the change, not the history."""

import json
from datetime import datetime
from functools import cache

from agentmart.storage.sql import Connection, identifier, scalar
from agentmart.transform.plan import Table

# For each table in a published file: the build it was copied from, and the last batch it holds.
Versions = dict[str, tuple[str, int]]


def parse(text: str) -> Versions:
    return {name: (build, batch) for name, (build, batch) in json.loads(text).items()}


def versions(con: Connection, tables: list[Table]) -> Versions:
    """Those of `tables` that the warehouse holds."""
    rows = con.execute(
        "select name, build || ' ' || number, batch_id from state.models, state.epoch "
        "union all select name, build, 0 from state.user_models where build is not null"
    ).fetchall()
    stored = {name: (build, batch) for name, build, batch in rows}
    return {table.name: stored[table.name] for table in tables if table.name in stored}


def stamp(con: Connection, held: Versions) -> datetime | None:
    """When the last of these batches was loaded. Another copy of the home has other batches under the same numbers."""
    newest = max(batch for _, batch in held.values())
    time: datetime | None = scalar(
        con, f"select max(loaded_at) from state.batches where batch_id = nullif({newest}, 0)"
    )
    return time


def can_update(held: tuple[str, int] | None, wanted: tuple[str, int]) -> bool:
    return held is not None and held[0] == wanted[0] and held[1] <= wanted[1]


def source(table: Table) -> str:
    return table.relation if table.is_ours else f"held.{identifier(table.name)}"


def apply(con: Connection, tables: list[Table]) -> Versions:
    """Runs in the caller's transaction, so that the versions it returns are those of the rows it copied."""
    wanted = versions(con, tables)
    newest = max(batch for _, batch in wanted.values())
    con.execute("create table if not exists draft._versions as select '{}' as versions, null::timestamp as stamp")
    held = parse(scalar(con, "from draft._versions"))

    @cache
    def has_rows(changes: str, after_batch: int) -> bool:
        return bool(con.execute(f"select 1 from {changes} where batch_id > {after_batch} limit 1").fetchall())

    for name in held.keys() - wanted.keys():
        con.execute(f"drop table draft.{identifier(name)}")
    for table in tables:
        have, copy = held.get(table.name), f"draft.{identifier(table.name)}"
        if have == wanted[table.name]:
            continue
        if not have or not can_update(have, wanted[table.name]) or table.meta["strategy"] == "whole":
            con.execute(f"create or replace table {copy} as from {source(table)}")
            continue
        if "changes" in table.meta and has_rows(table.meta["changes"], have[1]):
            _correct(con, table, copy, have[1], lags=wanted[table.name][1] < newest)
        if "batch_id" in table.columns:
            con.execute(f"insert into {copy} from {source(table)} where batch_id > {have[1]}")
    con.execute("update draft._versions set versions = ?, stamp = ?", [json.dumps(wanted), stamp(con, wanted)])
    return wanted


def _correct(con: Connection, table: Table, copy: str, batch: int, lags: bool) -> None:
    """Drops the rows under the changed keys, and copies those that will not come with the new batches."""
    key = ", ".join(table.meta["key"])
    changed = f"(select distinct {key} from {table.meta['changes']} where batch_id > {batch}) as changed"
    is_same = " and ".join(f"old.{column} = changed.{column}" for column in table.meta["key"])
    con.execute(f"delete from {copy} as old using {changed} where {is_same}")
    insert = f"insert into {copy} from {source(table)} semi join {changed} using ({key})"
    if "batch_id" not in table.columns:
        con.execute(insert)
    elif lags:  # `changes` is then ahead of this mart, and can name rows that the mart has not yet written again.
        con.execute(f"{insert} where batch_id <= {batch}")
