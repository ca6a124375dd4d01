"""The published marts as plain files, for clients that cannot follow the live ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.publish import marts
from agentmart.storage.sql import OLD_FORMAT, Connection, identifier, literal


def export(home: Home, target: Path, parquet: bool = False) -> list[str]:
    """Writes one DuckDB file, or a folder with a Parquet file for each mart. Returns the marts' names."""
    target = target.resolve()
    if target in (home.warehouse.resolve(), home.bi) or target.is_relative_to(home.published):
        raise AgentmartError(f"{target} is one of agentmart's own files. Name another.")
    if target.exists() and target.is_dir() != parquet:
        wanted = "a folder for Parquet files" if parquet else "a file, or add --format parquet"
        raise AgentmartError(f"{target} already exists. Name {wanted}.")
    with marts.connect(home) as bi:
        columns = bi.execute(
            "select view_name, any_value(v.comment), map(list(column_name order by column_index), "
            "list(c.comment order by column_index)) "
            "from duckdb_views() v join duckdb_columns() c on view_oid = table_oid "
            "where not v.internal group by all order by all"
        ).fetchall()
    folder = target if parquet else target.parent
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".export-") as scratch:
        with marts.snapshot(home) as con:
            con.execute("set preserve_insertion_order = true")
            if not parquet:
                con.execute(f"attach {literal(f'{scratch}/export')} as export ({OLD_FORMAT})")
            for name, description, meanings in columns:
                select = f"select {', '.join(map(identifier, meanings))} from marts.{identifier(name)}"
                if parquet:
                    con.execute(f"copy ({select}) to {literal(f'{scratch}/{name}.parquet')} (compression zstd)")
                else:
                    _write_table(con, f"export.{identifier(name)}", select, description, meanings)
            if not parquet:
                con.execute("checkpoint export")
        for path in Path(scratch).glob("*.parquet" if parquet else "export"):
            path.replace(target / path.name if parquet else target)
    return [name for name, _, _ in columns]


def _write_table(con: Connection, name: str, select: str, description: str, meanings: dict[str, str]) -> None:
    con.execute(f"create table {name} as {select}; comment on table {name} is {literal(description)}")
    for column, meaning in meanings.items():
        con.execute(f"comment on column {name}.{identifier(column)} is {literal(meaning)}")
