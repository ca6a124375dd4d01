"""Small helpers for talking to DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection

# Extensions that are not built in would be downloaded on first use.
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}

# Files that BI tools open: DuckDB 2.0 otherwise writes a format that 1.x clients cannot read.
OLD_FORMAT = "storage_version 'v1.2.0'"


def literal(value: object) -> str:
    return "null" if value is None else "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def scalar(con: Connection, sql: str, *parameters: object) -> Any:
    return con.execute(sql, parameters).fetchall()[0][0]


def records(con: Connection, sql: str, *parameters: object) -> list[dict[str, Any]]:
    rows = con.execute(sql, parameters).fetchall()
    names = [column[0] for column in con.description]
    return [dict(zip(names, row, strict=True)) for row in rows]


@contextmanager
def transaction(con: Connection) -> Iterator[None]:
    con.begin()
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):  # The first error is the one to report.
            con.rollback()
        raise
    con.commit()
