"""The dbt-duckdb plugin: makes any dbt command wait its turn, read seeds safely, and publish at its end."""

import json
import os
import sys
import time
from contextlib import ExitStack, suppress
from typing import Any

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.flags import get_flags
from dbt_common.events.event_manager_client import add_callback_to_manager
from dbt_common.exceptions import DbtRuntimeError
from dbt_common.invocation import get_invocation_started_at

from agentmart import seeds
from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.prices import changes
from agentmart.storage import locks, warehouse
from agentmart.storage.sql import Connection, literal
from agentmart.transform import outcome, scaffold
from agentmart.transform.project import Project

# The homes whose turn the loader in this process holds while it runs dbt, and whether that build is to read records.
borrowed: dict[Home, bool] = {}


class Plugin(BasePlugin):  # type: ignore[misc]
    def initialize(self, plugin_config: dict[str, Any]) -> None:
        flags = get_flags()
        self._home = Home.at(getattr(flags, "PROJECT_DIR", None) or ".")
        self._held = ExitStack()
        self._con: Connection | None = None
        # A relative path would make a second, empty warehouse under --project-dir.
        self.creds.path = str(self._home.warehouse)
        add_callback_to_manager(self._on_event)
        if self._home not in borrowed:
            self._held.enter_context(locks.turn(self._home))
            if scaffold.refresh(self._home):
                _start_again()
        warehouse.create(self._home)

        project = Project(self._home)
        self._fingerprint = project.fingerprint()
        started = get_invocation_started_at().timestamp()
        if getattr(flags, "VARS", None) or project.changed_between(started, time.time()):
            # What dbt compiled is not what the files say, so the loader must not replay it.
            self._fingerprint = ""

    def update_connection_config(self, creds: object, config: dict[str, Any]) -> None:
        config.update(warehouse.config() | config)

    def configure_connection(self, conn: Connection) -> None:
        self._con = conn
        try:
            warehouse.prepare(conn, self._home)
            if self._home not in borrowed and get_flags().WHICH in ("build", "run", "seed"):
                # The seed's own step reports a mistake in it.
                with suppress(seeds.SeedError):
                    if change := changes.Change.find(conn, self._home):
                        change.apply(conn)
        except AgentmartError as error:
            raise DbtRuntimeError(str(error)) from None
        conn.create_function("agentmart_seed", self._seed, ["VARCHAR"], "VARCHAR", side_effects=True)
        conn.create_function("agentmart_finish", self._finish, ["VARCHAR"], "VARCHAR", side_effects=True)

    def configure_cursor(self, cursor: Connection) -> None:
        cursor.execute(f"set variable join_reordering = {literal(warehouse.JOIN_REORDERING)}")
        cursor.execute(f"set variable is_deferred = {not borrowed.get(self._home, True)}")

    def _seed(self, name: str) -> str:
        if name not in seeds.SHAPES:
            return ""
        try:
            seed = seeds.read(self._home, name)
        except seeds.SeedError as error:
            return json.dumps({"error": str(error)})
        return json.dumps({"select": seed.select, "fingerprint": seed.fingerprint})

    def _finish(self, build: str) -> str:
        assert self._con
        with self._con.cursor() as cursor:
            return outcome.finish(cursor, self._home, self._fingerprint, json.loads(build), self._home not in borrowed)

    def _on_event(self, event: Any) -> None:
        # dbt-duckdb would keep the file locked for as long as a process that ran dbt lives.
        if event.info.name == "CommandCompleted":
            DuckDBConnectionManager.close_all_connections()
            if self._con:
                self._con.close()
            self._held.close()


def _start_again() -> None:
    """dbt parsed the project before our models in it were upgraded."""
    if os.path.basename(sys.argv[0]) != "dbt":
        raise DbtRuntimeError("agentmart has upgraded the models in .agentmart/. Run this command again.")
    sys.stdout.flush()
    os.execv(sys.executable, sys.orig_argv)
