"""Reads one cell. Each function returns its plain spelling, or raises ValueError to say what is wrong."""

import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal

_NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '\u00a0\u202f])\d{3}(\1\d{3})*")


def text(cell: str) -> str:
    return cell


def keyword(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def one_of(*choices: str) -> Callable[[str], str]:
    def read(cell: str) -> str:
        if keyword(cell) not in choices:
            raise ValueError(f"is not one of {', '.join(choices)}")
        return keyword(cell)

    return read


def amount(cell: str) -> str:
    """A number that is not negative, with a point or a comma for decimals, and perhaps a dollar sign."""
    cell = re.sub(r"^(US)?\$\s*|\s*(\$|USD)$", "", cell)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise ValueError("is ambiguous: write decimals with a point, and thousands with no separator")
    if (parts := re.fullmatch(r"(.*)[.,](\d+)", cell)) and _GROUPED.fullmatch(parts[1]):
        is_whole = _GROUPED.fullmatch(cell)
        cell = re.sub(r"\D", "", cell) if is_whole else re.sub(r"\D", "", parts[1]) + "." + parts[2]
    cell = cell.replace(",", ".")
    if cell.startswith(("-", "(", "\u2212")):
        raise ValueError("is negative")
    if not _NUMBER.fullmatch(cell):
        raise ValueError("is not a number")
    return f"{Decimal(cell).normalize():f}"


class Share(str):
    """A number that was written as a percentage."""


def threshold(cell: str) -> str:
    if cell.endswith("%"):
        return Share(f"{Decimal(amount(cell[:-1].strip())) / 100:f}")
    if re.fullmatch(r"[^\d.,]*[1-9]\d{0,2}\.\d{3}\D*", cell):  # Unlike a price, a limit may well be in the thousands.
        raise ValueError("is ambiguous: write thousands with no separator, and other than three decimals")
    return amount(cell)


def multiplier(cell: str) -> str:
    if cell.endswith("%"):
        raise ValueError("may mean a discount or what is left: write 0.8 for a fifth off")
    return amount(cell)


def any_or(read: Callable[[str], str]) -> Callable[[str], str]:
    """A star matches everything, as an empty cell does."""
    return lambda cell: "" if cell == "*" else read(cell)


def count(cell: str) -> str:
    number = re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell) else amount(cell)
    if not number.isdigit() or int(number) > 10**10:
        raise ValueError("is not a whole number up to 10 billion")
    return number


def day(cell: str) -> str:
    from dateutil import parser

    year_first = bool(re.match(r"\d{4}", cell))
    try:
        # Parts that the cell lacks come from the default, so two defaults show them up.
        readings = {
            parser.parse(cell, default=datetime(year, month, month), dayfirst=day_first and not year_first)
            for day_first in (False, True)
            for year, month in ((2000, 1), (2004, 3))
        }
    except ValueError, OverflowError:
        raise ValueError("is not a date: write it as YYYY-MM-DD") from None
    reading = readings.pop()
    if readings or reading.year < 1970 or not re.search(r"\d{4}", cell):
        raise ValueError("is ambiguous: write it as YYYY-MM-DD")
    if reading.time() != datetime.min.time() or reading.utcoffset():
        raise ValueError("has a time of day, but prices change at midnight UTC: write it as YYYY-MM-DD")
    return reading.date().isoformat()
