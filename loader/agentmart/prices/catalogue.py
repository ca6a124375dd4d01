"""Turns an entry of the genai-prices catalogue, as bundled with that library, into rows for dim_models.csv."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal

from genai_prices import types
from genai_prices.data_snapshot import get_snapshot

from agentmart.seeds.shapes import Row

_RATES = {
    "input_price_per_1k": "input_mtok",
    "output_price_per_1k": "output_mtok",
    "cache_read_price_per_1k": "cache_read_mtok",
    "cache_write_price_per_1k": "cache_write_mtok",
}
# What may follow a catalogue name in the name of the same model: a date, `-latest`, or Bedrock's version.
_VERSION = r"([-@](latest|\d{8}|\d{4}-\d\d-\d\d))?(-v\d+)?(:\d+)?"


class NoPriceError(Exception):
    """Says why the catalogue cannot price a model."""


def rows_for(name: str) -> list[Row]:
    provider, model = _find(name)
    constraints = [] if isinstance(model.prices, types.ModelPrice) else [price.constraint for price in model.prices]
    if any(isinstance(constraint, types.TimeOfDateConstraint) for constraint in constraints):
        raise NoPriceError("its price changes with the time of day, which dim_models.csv cannot express")
    days = sorted({c.start_date for c in constraints if isinstance(c, types.StartDateConstraint)})
    rows: list[Row] = []
    tiers = {0}  # A tier's row lasts until its next one, so a tier that ends gets a row at the base price.
    for day in (None, *days):
        price = model.get_prices(datetime.combine(day or date(2000, 1, 1), time(), UTC))
        _require_token_prices(price)
        rates = {column: getattr(price, key) for column, key in _RATES.items()}
        tiers |= {tier.start for rate in rates.values() if isinstance(rate, types.TieredPrices) for tier in rate.tiers}
        for above in sorted(tiers):
            row: Row = {"model": name, "provider": provider.id}
            row |= {column: _per_thousand(rate, above) for column, rate in rates.items()}
            # The catalogue leaves out what is free, such as an embedding model's output.
            row |= {column: row[column] or "0" for column in ("input_price_per_1k", "output_price_per_1k")}
            rows.append(row | {"valid_from": str(day or "") or None, "above_input_tokens": str(above or "") or None})
    return rows


def _require_token_prices(price: types.ModelPrice) -> None:
    keys = {key for key, value in vars(price).items() if value is not None}
    others = sorted(keys - set(_RATES.values()))
    lacks_output = "output_mtok" not in keys and any("output" in key for key in others)
    if "requests_kcount" in keys or lacks_output or (others and "input_mtok" not in keys):
        raise NoPriceError(f"it is billed by {', '.join(others)}, which dim_models.csv cannot express")


def _per_thousand(rate: Decimal | types.TieredPrices | None, above: int) -> str | None:
    if isinstance(rate, types.TieredPrices):
        rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= above)][-1]
    return None if rate is None else f"{(rate / 1000).normalize():f}"


def _find(name: str) -> tuple[types.Provider, types.ModelInfo]:
    """The library also matches by prefix, which would give a `-mini` model its namesake's price. We do not."""
    snapshot, similar = get_snapshot(), None
    # In its LiteLLM mode, the library reads `provider/model`.
    for provider_id, own_name in ((None, name), ("litellm", name.partition("/")[2])):
        with suppress(LookupError):
            provider, model = snapshot.find_provider_model(name, None, provider_id, None)
            if _is_same_model(own_name, model):
                return provider, model
            similar = model.id
    sellers = [(p, m) for p in snapshot.providers if (m := p.find_model(name)) and _is_same_model(name, m)]
    if len(sellers) == 1:
        return sellers[0]
    if sellers:
        raise NoPriceError(f"several providers sell it ({', '.join(p.id for p, _ in sellers)}), so add your own row")
    raise NoPriceError(f"the catalogue has only the similar {similar}" if similar else "it is not in the catalogue")


def _is_same_model(name: str, model: types.ModelInfo) -> bool:
    return any(re.fullmatch(known + _VERSION, name) for known in (re.escape(model.id.lower()), *_names(model.match)))


def _names(clause: types.MatchLogic) -> Iterator[str]:
    """Patterns for the names that a clause spells out."""
    match clause:
        case types.ClauseOr(clauses) | types.ClauseAnd(clauses):
            for part in clauses:
                yield from _names(part)
        case types.ClauseRegex(pattern):
            yield f"(?:{pattern})"
        case types.ClauseEquals(text) | types.ClauseStartsWith(text) | types.ClauseContains(text):
            yield re.escape(text.lower())
