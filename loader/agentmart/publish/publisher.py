"""Brings a spare published file up to date, and swaps it in."""

import glob
from contextlib import suppress
from pathlib import Path

import duckdb

from agentmart.home import Home
from agentmart.publish import delta, views
from agentmart.publish.delta import Versions
from agentmart.publish.generations import Generations, is_unmodified
from agentmart.storage.sql import Connection, literal, transaction
from agentmart.transform.plan import Table

# The format is that of the oldest clients that can follow the views. A draft needs no log: a crash discards it.
_OPTIONS = "storage_version 'v1.5.0', recovery_mode 'no_wal_writes'"


class Publisher:
    """Its connection should have `warehouse.JOINS_AS_WRITTEN` set."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.generations = Generations(home.published)
        self._known: dict[str, Versions] = {}
        self._views: tuple[object, str] = (None, "")

    def publish(self, con: Connection, tables: list[Table], is_light: bool = False, lead: float = 0.02) -> None:
        """A light publish merges row groups only up to a small size, and leaves the rest to a `Merger`.

        Queries see it `lead` seconds later, which must cover any delay to this thread while it swaps one link.
        """
        wanted = delta.versions(con, tables)
        tables = [table for table in tables if table.name in wanted]
        current = self.generations.current()
        if not current or self._versions_in(con, current) != wanted:
            self._swap(con, tables, wanted, _OPTIONS + ", row_group_size 8192" * is_light, lead)
        key = (tables, [build for build, _ in wanted.values()])
        if key != self._views[0]:
            self.generations.settle()  # The views are checked against the file that a query would find.
            columns = [(table, views.visible_columns(con, delta.source(table), table)) for table in tables]
            self._views = (key, views.define(self._home, columns))
        views.ensure(self._home, self._views[1])

    def done_batch(self, con: Connection, tables: list[Table]) -> int:
        """The last batch that all our published marts hold."""
        current = self.generations.current()
        held = self._versions_in(con, current) if current else {}
        wanted = delta.versions(con, tables)
        return min(
            held[t.name][1] if delta.can_update(held.get(t.name), wanted[t.name]) else 0 for t in tables if t.is_ours
        )

    def _swap(self, con: Connection, tables: list[Table], wanted: Versions, options: str, lead: float) -> None:
        def is_usable(path: Path) -> bool:
            # After a rebuild, a new file is as quick to fill as an old one, and smaller.
            held = self._versions_in(con, path)
            return all(delta.can_update(held.get(t.name), wanted[t.name]) for t in tables if t.is_ours)

        generations = self.generations
        try:
            generations.prepare_draft(is_usable)
            con.execute(f"attach {literal(generations.draft)} as draft ({options})")
            with transaction(con):
                written = delta.apply(con, tables)  # Newer than `wanted`, if a cycle has committed since.
            con.execute("checkpoint draft; detach draft")
        except BaseException:
            with suppress(duckdb.Error):
                con.execute("detach database if exists draft")
            generations.discard_draft()
            raise
        self._known[generations.promote_draft(lead).name] = written
        self._known = {name: self._known[name] for name in self._known.keys() & generations.names()}

    def _versions_in(self, con: Connection, path: Path) -> Versions:
        """Empty for a file that cannot be trusted."""
        if not is_unmodified(path):
            return {}
        if path.name not in self._known:
            try:
                ((text, stamp),) = con.execute(
                    "select versions, stamp from read_duckdb(?, table_name = '_versions')", [glob.escape(str(path))]
                ).fetchall()
            except duckdb.Error:
                return {}
            held = delta.parse(text)
            self._known[path.name] = held if stamp == delta.stamp(con, held) else {}
        return self._known[path.name]
