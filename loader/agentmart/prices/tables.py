"""The catalogue's tables, in types that DuckDB and Spark both know. `models/staging/_sources.yml` describes them."""

from typing import Any

FIRST_DAY, LAST_DAY, MOST_TOKENS = "1970-01-01", "9999-01-01", 10**12

# One model of one seller. Its `names` and `prices` are rows of those tables, less the columns that it has itself.
Entry = dict[str, Any]

_ENTRY = {"seller": "string", "entry": "string"}
RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "call_fee")
TABLES = {
    "list_sellers": {"rank": "bigint", "pattern": "string", "seller": "string"},
    "list_names": {
        **{"rank": "bigint", **_ENTRY, "edition": "bigint", "usual_price": "string"},
        **{"stem": "string", "pattern": "string", "is_maker": "boolean"},
    },
    "list_prices": {
        **{**_ENTRY, "service_tier": "string", "valid_from": "timestamp", "valid_until": "timestamp"},
        **dict.fromkeys(("from_minute", "until_minute", "above_tokens", "up_to_tokens"), "bigint"),
        **dict.fromkeys(RATES, "double"),
    },
}


def definition(table: str) -> str:
    return ", ".join(f"{name} {type_}" for name, type_ in TABLES[table].items())


def cast_cells(table: str, first: int) -> list[str]:
    """A select list that makes a table's row from `cells`, a list of text whose places count from `first`."""
    columns = enumerate(TABLES[table].items(), first)
    return [f"cast(cells[{place}] as {type_}) as {name}" for place, (name, type_) in columns]
