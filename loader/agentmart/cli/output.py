"""Prints results. Users' text stays text: no escape reaches the terminal, and no formula a spreadsheet."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

import click

from agentmart.text import FORMULA, one_line, plain

FORMATS = ("table", "csv", "json")
TABLE_ROWS = 1000

_FORMULA = re.compile(FORMULA)

Rows = Iterable[Sequence[Any]]


def say(text: object = "") -> None:
    click.echo(plain(text))


def note(text: object) -> None:
    click.echo(plain(text), err=True)


def show(columns: Sequence[str], rows: Rows, form: str = "table") -> None:
    {"table": _table, "csv": _csv, "json": _json}[form](columns, rows)


def _spell(value: object) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}".rstrip("0").rstrip(".") if "." in f"{value:f}" else f"{value:f}"
    return str(value).lower() if isinstance(value, bool) else plain(value)


def _table(columns: Sequence[str], rows: Rows) -> None:
    from tabulate import tabulate

    def cell(value: object) -> str:
        text = "null" if value is None else f"{value:.12g}" if isinstance(value, float) else _spell(value)
        return one_line(text)

    shown = list(islice(rows, TABLE_ROWS + 1))
    is_number = [any(type(row[i]) in (int, float, Decimal) for row in shown) for i in range(len(columns))]
    click.echo(
        tabulate(
            [[cell(value) for value in row] for row in shown[:TABLE_ROWS]],
            [cell(column) for column in columns],
            disable_numparse=True,
            colalign=["right" if number else "left" for number in is_number] if shown else None,
        )
    )
    if len(shown) > TABLE_ROWS:
        note(f"Only the first {TABLE_ROWS:,} rows are shown. Use --format csv or json for all of them.")


def _csv(columns: Sequence[str], rows: Rows) -> None:
    def cell(value: object) -> str:
        mark = "'" if isinstance(value, str) and _FORMULA.match(value) else ""
        return "" if value is None else mark + _spell(value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)


def _json(columns: Sequence[str], rows: Rows) -> None:
    names = [name if name not in columns[:i] else f"{name}_{i + 1}" for i, name in enumerate(columns)]
    separator = "["
    for row in rows:
        finite = (None if isinstance(value, float) and not math.isfinite(value) else value for value in row)
        sys.stdout.write(f"{separator}\n{to_json(dict(zip(names, finite, strict=True)))}")
        separator = ","
    sys.stdout.write("[]\n" if separator == "[" else "\n]\n")


def to_json(value: object, indent: int | None = None) -> str:
    def convert(item: object) -> object:
        return float(item) if isinstance(item, Decimal) else item.isoformat() if isinstance(item, date) else str(item)

    return json.dumps(value, default=convert, indent=indent)
