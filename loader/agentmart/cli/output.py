"""Prints results. Users' text stays text: no escape reaches the terminal, and no formula a spreadsheet."""

import csv
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Draws on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total + 1)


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
        sys.stdout.write(f"{separator}\n{to_json(dict(zip(names, row, strict=True)))}")
        separator = ","
    sys.stdout.write("[]\n" if separator == "[" else "\n]\n")


def to_json(value: object, indent: int | None = None) -> str:
    return json.dumps(_in_json_types(value), indent=indent)


def _in_json_types(value: object) -> object:
    match value:
        case None | str() | int():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case dict():
            return {_in_json_types(key): _in_json_types(each) for key, each in value.items()}
        case list() | tuple():
            return list(map(_in_json_types, value))
    return value.isoformat() if isinstance(value, date) else str(value)
