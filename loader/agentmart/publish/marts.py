"""Reads the published marts, as a BI tool does: without waiting for any writer."""

import tempfile
from uuid import uuid4

import duckdb

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.storage import warehouse
from agentmart.storage.sql import OFFLINE, Connection, literal

# DuckDB would otherwise take a Python variable for a table that is missing.
_SESSION = "set TimeZone = 'UTC'; set enable_progress_bar = false; set python_enable_replacements = false"


def connect(home: Home) -> Connection:
    """A connection to bi.duckdb, on which each query sees the latest publish."""
    _require_published(home)
    try:
        con = duckdb.connect(home.bi, read_only=True, config=OFFLINE)
    except duckdb.IOException as error:
        raise AgentmartError(f"Cannot open {home.bi}. If a client has it open read-write, close it: {error}") from None
    return con.execute(_SESSION)


def snapshot(home: Home) -> Connection:
    """A connection on which every query sees the same publish."""
    _require_published(home)
    con = duckdb.connect(
        config=warehouse.config() | {"temp_directory": tempfile.gettempdir() + f"/agentmart-{uuid4()}"}
    )
    return con.execute(
        f"{_SESSION}; attach {literal(home.published / 'current.duckdb')} as marts (read_only); use marts"
    )


def _require_published(home: Home) -> None:
    if not home.require().bi.exists():
        raise AgentmartError(f"Nothing is published in {home.root} yet. Run `agentmart load`.")
