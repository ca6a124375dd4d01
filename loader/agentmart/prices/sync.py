"""Appends catalogue prices to dim_models.csv, in the file's own column order and dialect."""

import csv
import io
import shutil
from dataclasses import dataclass, field

from agentmart import queries, seeds
from agentmart.home import Home
from agentmart.prices import catalogue
from agentmart.publish import marts
from agentmart.seeds.shapes import Row
from agentmart.storage import warehouse


@dataclass
class Outcome:
    added: list[Row] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Each model, with the reason.


def sync(home: Home) -> Outcome:
    with marts.connect(home) as con:
        wanted = queries.models_without_own_price(con)
    seed, outcome = seeds.read(home, "dim_models"), Outcome()
    listed = {row["model"] for row in seed.rows}
    for model in wanted:
        if model is None:
            outcome.skipped["runs with no model"] = "their producer must send a model or a cost_usd"
        elif model in listed:
            outcome.skipped[model] = "it has a row. If a load leaves it unpriced, check valid_from and its token counts"
        else:
            try:
                outcome.added += catalogue.rows_for(model)
            except catalogue.NoPriceError as error:
                outcome.skipped[model] = str(error)
    if outcome.added:
        _append(seed, outcome.added)
    return outcome


def _append(seed: seeds.Seed, rows: list[Row]) -> None:
    lines = io.StringIO(seed.text, newline="").readlines()
    line_end = "\r\n" if "\r\n" in seed.text else "\n"
    new = [column for column in rows[0] if column not in seed.header and any(row[column] for row in rows)]
    lines[seed.header_line - 1] = seed.delimiter.join([lines[seed.header_line - 1].rstrip("\r\n"), *new]) + line_end
    text = io.StringIO(newline="")
    text.write("".join(lines) + line_end * (not lines[-1].endswith(("\n", "\r"))))

    def spell(cell: str | None) -> str | None:
        """A spreadsheet that separates with semicolons reads decimals with a comma."""
        return cell.replace(".", ",") if cell and seed.delimiter == ";" and cell.startswith("0.") else cell

    writer = csv.writer(text, delimiter=seed.delimiter, lineterminator=line_end)
    writer.writerows([spell(row.get(column)) for column in (*seed.header, *new)] for row in rows)
    path = seed.path.resolve()
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(text.getvalue().encode())
    shutil.copymode(path, draft)
    warehouse.sync(draft)
    draft.replace(path)
