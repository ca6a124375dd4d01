"""Brings a spare published file up to date, and swaps it in. The work follows the change, not the history.

Its connection should have `warehouse.JOINS_AS_WRITTEN` set.
"""

import glob
import json
from contextlib import suppress
from pathlib import Path

import duckdb

from agentmart.home import Home
from agentmart.publish import views
from agentmart.publish.generations import Generations, is_unmodified
from agentmart.sql import Connection, identifier, literal, scalar
from agentmart.transform.plan import Table
from agentmart.warehouse import transaction

# The oldest clients that can follow the views. This format is also quicker to write than earlier ones.
_FORMAT = "storage_version 'v1.5.0'"

# For each table in a published file: the build it was copied from, and the last batch it holds.
Versions = dict[str, tuple[str, int]]


class Publisher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.generations = Generations(home.published)
        self._known: dict[str, Versions] = {}
        self._views: tuple[object, str] = (None, "")

    def publish(self, con: Connection, tables: list[Table]) -> None:
        wanted = _versions(con, tables)
        tables = [table for table in tables if table.name in wanted]
        current = self.generations.current()
        if not current or self._versions_in(con, current) != wanted:
            self._swap(con, tables, wanted)
        key = (tables, [build for build, _ in wanted.values()])
        if key != self._views[0]:
            columns = [(table, views.visible_columns(con, _source(table), table)) for table in tables]
            self._views = (key, views.define(self._home, columns))
        views.ensure(self._home, self._views[1])

    def is_ahead_of(self, con: Connection, last_batch: int) -> bool:
        """Whether the published file holds batches that the warehouse lacks, as after a restore."""
        current = self.generations.current()
        versions = self._versions_in(con, current) if current else {}
        return any(batch > last_batch for _, batch in versions.values())

    def _swap(self, con: Connection, tables: list[Table], wanted: Versions) -> None:
        def is_usable(path: Path) -> bool:
            # After a rebuild, a new file is as quick to fill as an old one, and smaller.
            held = self._versions_in(con, path)
            return all(_can_update(held.get(t.name), wanted[t.name]) for t in tables if t.is_ours)

        generations = self.generations
        try:
            generations.prepare_draft(is_usable)
            con.execute(f"attach {literal(generations.draft)} as draft ({_FORMAT})")
            with transaction(con):
                wanted = _versions(con, tables)  # Again, with the rows: a cycle may have committed since.
                _update(con, tables, wanted)
            con.execute("checkpoint draft; detach draft")
        except BaseException:
            with suppress(duckdb.Error):
                con.execute("detach database if exists draft")
            generations.discard_draft()
            raise
        self._known[generations.promote_draft().name] = wanted
        self._known = {name: self._known[name] for name in self._known.keys() & generations.names()}

    def _versions_in(self, con: Connection, path: Path) -> Versions:
        """Empty for a file that cannot be trusted."""
        if not is_unmodified(path):
            return {}
        if path.name not in self._known:
            try:
                text = scalar(con, "from read_duckdb(?, table_name = '_versions')", glob.escape(str(path)))
            except duckdb.Error:
                return {}
            self._known[path.name] = _parse(text)
        return self._known[path.name]


def _parse(text: str) -> Versions:
    return {name: (build, batch) for name, (build, batch) in json.loads(text).items()}


def _versions(con: Connection, tables: list[Table]) -> Versions:
    rows = con.execute(
        "select name, build, batch_id from state.models "
        "union all select name, build, 0 from state.user_models where build is not null"
    ).fetchall()
    stored = {name: (build, batch) for name, build, batch in rows}
    return {table.name: stored[table.name] for table in tables if table.name in stored}


def _can_update(held: tuple[str, int] | None, wanted: tuple[str, int]) -> bool:
    return held is not None and held[0] == wanted[0] and held[1] <= wanted[1]


def _source(table: Table) -> str:
    return table.relation if table.is_ours else f"held.{identifier(table.name)}"


def _update(con: Connection, tables: list[Table], wanted: Versions) -> None:
    con.execute("create table if not exists draft._versions as select '{}' as versions")
    held = _parse(scalar(con, "from draft._versions"))
    newest = max(batch for _, batch in wanted.values())
    for name in held.keys() - wanted.keys():
        con.execute(f"drop table draft.{identifier(name)}")
    for table in tables:
        have = held.get(table.name)
        if have == wanted[table.name]:
            continue
        copy, source = f"draft.{identifier(table.name)}", _source(table)
        if not have or not _can_update(have, wanted[table.name]) or table.meta["strategy"] in ("whole", "static"):
            con.execute(f"create or replace table {copy} as from {source}")
            continue
        wanted_rows = f"where batch_id > {have[1]}"
        if changes := table.meta.get("changes"):
            key = ", ".join(table.meta["key"])
            changed = f"(select distinct {key} from {changes} where batch_id > {have[1]}) as changed"
            is_same = " and ".join(f"old.{column} = changed.{column}" for column in table.meta["key"])
            con.execute(f"delete from {copy} as old using {changed} where {is_same}")
            if table.meta["strategy"] == "replace":
                wanted_rows = f"semi join {changed} using ({key})"
            elif wanted[table.name][1] < newest:
                # `changes` may be ahead of this mart, and name rows that the mart has not yet written again.
                con.execute(
                    f"insert into {copy} from {source} semi join {changed} using ({key}) where batch_id <= {have[1]}"
                )
        con.execute(f"insert into {copy} from {source} {wanted_rows}")
    con.execute("update draft._versions set versions = ?", [json.dumps(wanted)])
