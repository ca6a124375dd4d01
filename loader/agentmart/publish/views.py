"""data/bi.duckdb: only views over the published file, so that a held connection sees each new one."""

import glob
import hashlib
from pathlib import Path

import duckdb

from agentmart.home import Home
from agentmart.publish import slots
from agentmart.storage.sql import OFFLINE, OLD_FORMAT, Connection, identifier, literal
from agentmart.transform.plan import Table

# The folder is taken from where the client opened the file, which a move or a container's mount changes. Each query
# spells the path differently, or a 1.5 client's idle transaction would pin its other connections to one file.
_PATH = """
case
    when ends_with(current_setting('temp_directory'), 'bi.duckdb.tmp')
        then regexp_replace(current_setting('temp_directory')[:-14], '[*?[]', '[\\0]', 'g')
    else {folder}
end || 'published/slots/' || replace(replace(bin({query}), '0', './/'), '1', './')
    || epoch_ms(now()) // {slots.MILLISECONDS} % {slots.COUNT} || '.duckdb'
"""
# While a statement is being prepared, as JDBC does, there is no query yet, and every client has the same greatest id.
_QUERY = "case when current_query_id() < 1e18 then current_query_id() else (random() * 1e14)::ubigint end"


def visible_columns(con: Connection, relation: str, table: Table) -> dict[str, str]:
    """The names and types that BI sees. Our batch numbers only steer updates."""
    columns = {row[0]: row[1] for row in con.execute(f"describe {relation}").fetchall()}
    return {name: type_ for name, type_ in columns.items() if name != "batch_id" or not table.is_ours}


def define(home: Home, tables: list[tuple[Table, dict[str, str]]]) -> str:
    """The SQL that creates the views, for tables with their visible columns."""
    path = _PATH.format(folder=literal(glob.escape(f"{home.data}/")), slots=slots, query=_QUERY)
    statements = []
    for table, columns in tables:
        name = identifier(table.name)
        statements.append(
            f"create view {name} as /* {hashlib.sha256(repr(columns).encode()).hexdigest()} */ "
            f"select {', '.join(map(identifier, columns))} "
            f"from read_duckdb({path}, table_name = {literal(table.name)})"
        )
        statements.append(f"comment on view {name} is {literal(table.description.strip() or None)}")
        for column in filter(table.columns.get, columns):
            statements.append(
                f"comment on column {name}.{identifier(column)} is {literal(table.columns[column].strip())}"
            )
    return ";\n".join(statements)


def ensure(home: Home, definition: str) -> None:
    """Writes the file again if the views have changed, or if a read-write client has touched it."""
    stamp, wal = home.published / "views.stamp", Path(f"{home.bi}.wal")

    def state() -> str:
        stat = home.bi.stat()
        return f"{stat.st_mtime_ns} {stat.st_size} {hashlib.sha256(definition.encode()).hexdigest()}"

    if home.bi.exists() and stamp.exists() and stamp.read_text() == state() and not wal.exists():
        return
    draft = home.published / "views.duckdb"
    for leftover in (draft, Path(f"{draft}.wal")):
        leftover.unlink(missing_ok=True)
    with duckdb.connect(config=OFFLINE) as con:
        con.execute(f"attach {literal(draft)} as bi ({OLD_FORMAT}); use bi; begin; {definition}; commit; checkpoint")
    draft.chmod(0o444)
    wal.unlink(missing_ok=True)
    draft.replace(home.bi)
    stamp.write_text(state())
