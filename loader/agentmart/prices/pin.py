"""Copies the list prices in use to dim_models.csv, in the file's own column order and dialect."""

import csv
import io
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from agentmart import queries, seeds
from agentmart.home import Home
from agentmart.prices import listing
from agentmart.prices.tables import FIRST_DAY, RATES
from agentmart.publish import marts
from agentmart.seeds.shapes import Row
from agentmart.storage.disk import write_whole


@dataclass
class Outcome:
    added: list[Row] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # Each model, with the reason.


def pin(home: Home) -> Outcome:
    """No cost changes: a model is left out if a row of the user's would price any of its calls otherwise."""
    with marts.connect(home) as con:
        wanted = queries.models_at_list_price(con)
    seed, outcome = seeds.read(home, "dim_models"), Outcome()
    own = {row["model"] for row in seed.rows}
    entries = {(entry["seller"], entry["model"]): entry["prices"] for entry in listing.read(home).entries()}
    for model, seller, entry, has_other_prices in wanted:
        prices = [price[1:] for price in entries.get((seller, entry), []) if price[0] == "standard"]
        if model in own:
            continue
        if has_other_prices or not prices:
            outcome.skipped[model] = "its calls do not all take one seller's list price"
        elif any(start or rest[-1] for _, _, start, *rest in prices):
            outcome.skipped[model] = "a row cannot hold a fee for each call, or a price by the time of day"
        else:
            outcome.added += _rows(model, seller, prices)
    if outcome.added:
        _append(seed, outcome.added)
    return outcome


def _rows(model: str, seller: str, prices: list[list[Any]]) -> list[Row]:
    """A tier's row lasts until its next one, so each period gets a row for every tier."""
    rows = []
    for day in sorted({price[0] for price in prices}):
        for above in sorted({price[4] for price in prices}):
            rates = next(rest for start, _, _, _, low, high, *rest in prices if start == day and low <= above < high)
            row: Row = {"model": model, "provider": seller}
            row |= {
                f"{name}_price_per_1k": f"{Decimal(str(rate)):f}" for name, rate in zip(RATES[:-1], rates, strict=False)
            }
            row["valid_from"] = day if day > FIRST_DAY else None
            rows.append(row | {"above_input_tokens": str(above) if above > 0 else None})
    return rows


def _append(seed: seeds.Seed, rows: list[Row]) -> None:
    """The earlier rows get empty cells for any new columns, so that the table stays square."""
    line_end = "\r\n" if "\r\n" in seed.text else "\n"
    new = [column for column in rows[0] if column not in seed.header and any(row[column] for row in rows)]
    lines = io.StringIO(seed.text, newline="").readlines()
    reader = csv.reader(lines, delimiter=seed.delimiter, skipinitialspace=True)
    for cells in reader:
        if cells and reader.line_num >= seed.header_line:
            added = new if reader.line_num == seed.header_line else [""] * (len(seed.header) + len(new) - len(cells))
            lines[reader.line_num - 1] = (
                seed.delimiter.join([lines[reader.line_num - 1].rstrip("\r\n"), *added]) + line_end
            )
    text = io.StringIO(newline="")
    text.write("".join(lines))

    def spell(cell: str | None) -> str | None:
        """A spreadsheet that separates with semicolons reads decimals with a comma."""
        return cell.replace(".", ",") if cell and seed.delimiter == ";" and cell.startswith("0.") else cell

    writer = csv.writer(text, delimiter=seed.delimiter, lineterminator=line_end)
    writer.writerows([spell(row.get(column)) for column in (*seed.header, *new)] for row in rows)
    path = seed.path.resolve()
    write_whole(path, text.getvalue().encode(), mode=path.stat().st_mode & 0o777)
