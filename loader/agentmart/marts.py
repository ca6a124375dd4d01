"""Reads the published marts, as a BI tool does: without waiting for any writer."""

import duckdb

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.sql import OFFLINE, Connection


def connect(home: Home) -> Connection:
    if not home.require().bi.exists():
        raise AgentmartError(f"Nothing is published in {home.root} yet. Run `agentmart load`.")
    try:
        con = duckdb.connect(home.bi, read_only=True, config=OFFLINE)
    except duckdb.IOException as error:
        raise AgentmartError(f"Cannot open {home.bi}. If a client has it open read-write, close it: {error}") from None
    con.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
    return con
