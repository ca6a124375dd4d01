"""The published marts as plain files, for clients that cannot follow the live ones."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.publish import marts
from agentmart.storage.sql import OLD_FORMAT, Connection, identifier, literal
from agentmart.text import FORMULA

FORMATS = ("duckdb", "parquet", "csv")
_OTHER_FORMATS = re.compile(r"\.(xl[st].?|ods|numbers|tsv|txt|(nd)?jsonl?|xml|html?|pdf|sqlite3?|zip|gz|csv|parquet)")
_COPY_OPTIONS = {"parquet": "compression zstd", "csv": "header"}


def export(home: Home, target: Path, form: str | None = None) -> list[str]:
    """Writes one DuckDB file, or a folder with a Parquet or CSV file for each mart. Returns the marts' names."""
    target, suffix = target.resolve(), target.suffix.lower()
    form = form or (suffix[1:] if suffix[1:] in FORMATS else "parquet" if target.is_dir() else "duckdb")
    is_folder = form != "duckdb"
    if _OTHER_FORMATS.fullmatch(suffix) and suffix != f".{form}":
        raise AgentmartError(
            f"{target.name} would not hold what its name says. Name a .duckdb file, or a folder with --format parquet, "
            "or with --format csv for a spreadsheet."
        )
    if target in (home.warehouse.resolve(), home.bi) or target.is_relative_to(home.published):
        raise AgentmartError(f"{target} is one of agentmart's own files. Name another.")
    if target.exists() and target.is_dir() != is_folder:
        wanted = "a folder" if is_folder else "a file, or add --format parquet or csv"
        raise AgentmartError(f"{target} already exists. Name {wanted}.")
    with marts.connect(home) as bi:
        columns = bi.execute(
            "select view_name, any_value(v.comment), map(list(column_name order by column_index), "
            "list(c.comment order by column_index)) "
            "from duckdb_views() v join duckdb_columns() c on view_oid = table_oid "
            "where not v.internal group by all order by all"
        ).fetchall()
    folder = target if is_folder else target.parent
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".export-") as scratch:
        with marts.snapshot(home) as con:
            con.execute("set preserve_insertion_order = true")
            if not is_folder:
                con.execute(f"attach {literal(f'{scratch}/export')} as export ({OLD_FORMAT})")
            for name, description, meanings in columns:
                select = f"select {', '.join(map(identifier, meanings))} from marts.{identifier(name)}"
                if is_folder:
                    rows = _for_spreadsheets(con, select) if form == "csv" else select
                    con.execute(f"copy ({rows}) to {literal(f'{scratch}/{name}.{form}')} ({_COPY_OPTIONS[form]})")
                else:
                    _write_table(con, f"export.{identifier(name)}", select, description, meanings)
            if not is_folder:
                con.execute("checkpoint export")
        for path in Path(scratch).glob(f"*.{form}" if is_folder else "export"):
            path.replace(target / path.name if is_folder else target)
    return [name for name, _, _ in columns]


def _for_spreadsheets(con: Connection, select: str) -> str:
    cells = []
    for name, type_, *_ in con.execute(f"describe {select}").fetchall():
        column = identifier(name)
        guarded = f"if(regexp_matches({column}, {literal(f'^(?:{FORMULA})')}), '''' || {column}, {column}) as {column}"
        cells.append(guarded if type_ == "VARCHAR" else column)
    return f"select {', '.join(cells)} from ({select})"


def _write_table(con: Connection, name: str, select: str, description: str, meanings: dict[str, str]) -> None:
    con.execute(f"create table {name} as {select}; comment on table {name} is {literal(description)}")
    for column, meaning in meanings.items():
        con.execute(f"comment on column {name}.{identifier(column)} is {literal(meaning)}")
