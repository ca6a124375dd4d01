"""Reads a seed by column name, and reports each mistake with its line."""

import csv
import hashlib
import io
import json
from _csv import Reader
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.seeds.cells import keyword
from agentmart.seeds.shapes import SHAPES, Row, Shape
from agentmart.storage.sql import identifier, literal


class SeedError(AgentmartError):
    def __init__(self, name: str, mistakes: list[tuple[int, str]]) -> None:
        lines = [f"seeds/{name}.csv{f' line {line}' if line else ''}: {text}" for line, text in mistakes[:10]]
        super().__init__("\n".join(lines + [f"and {len(mistakes) - 10} more"] * (len(mistakes) > 10)))


@dataclass
class Seed:
    path: Path
    text: str
    delimiter: str
    header_line: int
    header: list[str]  # The file's own columns, in its order. An unnamed one is empty.
    columns: list[str]  # The shape's columns, then the user's own.
    rows: list[Row]

    @cached_property
    def select(self) -> str:
        """SQL for the rows, as text."""
        rows = json.dumps([[row[column] for column in self.columns] for row in self.rows])
        columns = ", ".join(f"cells[{n}] as {identifier(name)}" for n, name in enumerate(self.columns, 1))
        return f"""select {columns} from (select unnest(from_json({literal(rows)}, '[["VARCHAR"]]')) as cells)"""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.select.encode()).hexdigest()


def read(home: Home, name: str) -> Seed:
    shape, path = SHAPES[name], home.seeds / f"{name}.csv"
    try:
        text = path.read_bytes().decode()
        delimiter, table = _find_table(text.removeprefix("\ufeff"), shape)
    except FileNotFoundError:
        raise SeedError(name, [(0, "the file is missing. `agentmart init` restores it")]) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SeedError(name, [(line, "this is not UTF-8 text. Save the file as CSV UTF-8")]) from None
    except csv.Error as error:
        raise SeedError(name, [(0, f"this is not CSV ({error})")]) from None

    header_line, header = table[0][0], [keyword(cell) for cell in table[0][1]]
    mistakes = [(header_line, f"the column {column} is missing") for column in shape.required if column not in header]
    mistakes += [
        (header_line, f"two columns are named {c}") for c in dict.fromkeys(header) if c and header.count(c) > 1
    ]
    if mistakes:
        raise SeedError(name, mistakes)

    columns = list(dict.fromkeys([*shape.columns, *filter(None, header)]))
    key = [*shape.key, *(column for column in columns if shape.own_columns_are_keys and column not in shape.columns)]
    rows: dict[tuple[str | None, ...], tuple[int, Row]] = {}
    for line, cells in table[1:]:
        try:
            row = dict.fromkeys(columns) | _read_row(shape, header, cells)
        except ValueError as error:
            mistakes.append((line, str(error)))
            continue
        if shape.last_row_wins:
            rows.pop(tuple(row[column] for column in key), None)
        first, _ = rows.setdefault(tuple(row[column] for column in key), (line, row))
        if first != line:
            same = " and ".join(column for column in key if row[column])
            mistakes.append((line, f"line {first} already has this {same}. Keep one of the two"))
    if mistakes := mistakes or shape.check(list(rows.values())) or _check_quotes(text, delimiter, table):
        raise SeedError(name, mistakes)
    return Seed(path, text, delimiter, header_line, header, columns, [row for _, row in rows.values()])


def _find_table(text: str, shape: Shape) -> tuple[str, list[tuple[int, list[str]]]]:
    """The delimiter, and the numbered rows from the header on. The header is the row that names most columns."""
    best: tuple[int, str, list[tuple[int, list[str]]]] = (0, ",", [(1, [])])
    for delimiter in ",;\t|":
        reader = _reader(text, delimiter)
        table = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
        for index, (_, cells) in enumerate(table[:20]):
            named = len(shape.columns.keys() & map(keyword, cells))
            if named > best[0]:
                best = (named, delimiter, table[index:])
    return best[1:]


def _check_quotes(text: str, delimiter: str, table: list[tuple[int, list[str]]]) -> list[tuple[int, str]]:
    """A remark may run over several lines, but one with no closing quote would swallow the rows after it."""
    if not any("\n" in cell or "\r" in cell for _, cells in table for cell in cells):
        return []
    reader, line = _reader(text.removeprefix("\ufeff"), delimiter, strict=True), 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        return [(line + 1, "a quoted cell does not end where it should. Is a closing quote missing?")]
    return []


def _reader(text: str, delimiter: str, strict: bool = False) -> Reader:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _read_row(shape: Shape, header: list[str], cells: list[str]) -> Row:
    named = [index for index, column in enumerate(header) if column]
    if "".join(cells[named[-1] + 1 :]).strip():
        raise ValueError("the row has more cells than the header. Put quotes around a cell that holds a comma")
    row: Row = {}
    for column, cell in zip(header, map(str.strip, cells), strict=False):
        if column in shape.columns and "\n" in cell:
            raise ValueError(f"{column} runs over several lines. Is a closing quote missing?")
        if column and cell:
            try:
                row[column] = shape.columns.get(column, str)(cell) or None
            except ValueError as error:
                raise ValueError(f"{column} {cell!r} {error}") from None
    for column in shape.filled:
        if not row.get(column):
            raise ValueError(f"{column} is empty")
    return row
