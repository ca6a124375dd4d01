"""seeds/list_prices.jsonl: a home's own copy of the catalogue, so that an upgrade changes no past cost.

Its first line says which version it was taken from, and each other line is an entry.
"""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.prices.tables import Entry
from agentmart.storage.disk import write_whole

NAME = "list_prices.jsonl"


@dataclass
class Listing:
    data: bytes

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def header(self) -> dict[str, Any]:
        return _parsed(self.data[: self.data.find(b"\n")], "sellers")

    def entries(self) -> list[Entry]:
        return [_parsed(line, "prices") for line in self.data.splitlines()[1:]]

    def tables(self) -> dict[str, str]:
        """The rows of each of `tables.TABLES`, as a JSON array of arrays."""
        names: list[list[object]] = []
        prices = []
        for entry in self.entries():
            about = [entry["seller"], entry["model"], entry["edition"], entry["usual_price"]]
            names += [[rank, *about, *name] for rank, name in enumerate(entry["names"], len(names))]
            prices += [[*about[:2], *price] for price in entry["prices"]]
        sellers = [[rank, *seller] for rank, seller in enumerate(self.header["sellers"])]
        return {"list_sellers": json.dumps(sellers), "list_names": json.dumps(names), "list_prices": json.dumps(prices)}


def read(home: Home) -> Listing:
    """The home's copy. Another installed version of the catalogue is first merged into it, from tomorrow on."""
    if not (path := home.seeds / NAME).exists():
        return replace(home)
    listing = Listing(path.read_bytes())
    return listing if listing.header["genai_prices"] == version("genai-prices") else _write(path, listing.entries())


def replace(home: Home) -> Listing:
    """Takes the installed catalogue's prices for all time."""
    return _write(home.seeds / NAME, [])


def _write(path: Path, earlier: list[Entry]) -> Listing:
    from agentmart.prices import catalogue  # The library takes a fifth of a second to import.

    entries = {(entry["seller"], entry["model"]): entry for entry in earlier}
    edition = max((entry["edition"] + 1 for entry in earlier), default=0)
    tomorrow = str(datetime.now(UTC).date() + timedelta(days=1))
    for new in catalogue.entries():
        if (old := entries.setdefault((new["seller"], new["model"]), new | {"edition": edition}))["edition"] < edition:
            old["names"] += [name for name in new["names"] if name not in old["names"]]
            old["prices"] = _spliced(old["prices"], new["prices"], tomorrow)
    header = {"genai_prices": version("genai-prices"), "sellers": catalogue.sellers()}
    data = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in (header, *entries.values())).encode()
    write_whole(path, data)
    return Listing(data)


def _spliced(old: list[list[Any]], new: list[list[Any]], day: str) -> list[list[Any]]:
    """The old prices before a day, and the new ones from it."""
    if old == new or not old:
        return new
    before = [[tier, start, min(end, day), *rest] for tier, start, end, *rest in old if start < day]
    return before + [[tier, max(start, day), end, *rest] for tier, start, end, *rest in new if end > day]


def _parsed(line: bytes, key: str) -> dict[str, Any]:
    try:
        value: dict[str, Any] = json.loads(line)
        value[key]
    except ValueError, KeyError, TypeError:
        raise AgentmartError(f"seeds/{NAME} is damaged. Restore it, or run `agentmart prices sync`") from None
    return value
