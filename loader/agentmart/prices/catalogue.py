"""Turns the catalogue that is bundled with the genai-prices library into plain data, which the models can search."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from genai_prices import types
from genai_prices.data import providers

from agentmart.prices.tables import FIRST_DAY, LAST_DAY, MOST_TOKENS, Entry

_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
# The library has three words for what producers call a service tier.
_TIER_KEYS = ("service_tier", "processing", "speed")
# They run models on the user's own machines, so no list price applies.
_SELF_HOSTED = ("ollama", "vllm", "hosted-vllm", "lmstudio", "lm-studio", "llamacpp", "llama-cpp", "sglang", "localai")

# The library matches any text around a name, which would give a `-mini` model its namesake's price. We allow only
# Bedrock's region or ARN before it; and after it a date or a version, or the owner of a fine-tuned model.
_BEFORE = r"(?:arn:.*/)?(?:[a-z-]+\.){0,2}"
_RELEASE = r"latest|\d{8}|\d{4}-\d\d-\d\d|\d\d-\d\d|\d\d-\d{4}|\d{4}|00\d"
_AFTER = rf"(?:-preview|-v\d+)?(?:[-@](?:{_RELEASE}))?(?:-v\d+)?(?::\d+)?(?::\d+k|\[1m\])?"


def sellers() -> list[tuple[str, str]]:
    """LIKE patterns for the words that name each seller, with dashes for other punctuation. The first match wins."""
    ids = sorted((provider.id for provider in providers), key=len, reverse=True)
    named = [(id_.replace("_", "-") + ending, id_) for id_ in ids for ending in ("", "-%", "ai")]
    matched = [(like, provider.id) for provider in providers for like in _likes(provider.provider_match)]
    return [*((f"{word}%", "self-hosted") for word in _SELF_HOSTED), ("az-ai%", "azure"), *named, *matched]


def entries() -> Iterator[Entry]:
    """One for each model of each seller, in the order that the library tries them."""
    by_id = {provider.id: provider for provider in providers}
    for provider in providers:
        resold = [model for id_ in provider.fallback_model_providers or () for model in by_id[id_].models]
        own = {model.id.lower() for model in provider.models}
        for place, model in enumerate((*provider.models, *resold)):
            is_own = place < len(provider.models)
            name = model.id.lower()
            prices = list(_prices(model, has_tiers=is_own)) if _is_billed_by_token(model) else []
            yield {
                "seller": provider.id,
                "model": name if is_own or name not in own else f"{name} (resold)",
                "edition": 0,
                "usual_price": "{} {}".format(*_rates(model.get_prices(datetime.fromisoformat(LAST_DAY)), 0)),
                "names": [
                    [stem, pattern, is_own and _is_maker(provider, stem)]
                    for stem, pattern in _all_names(provider, model)
                ],
                "prices": prices,
            }


def _is_billed_by_token(model: types.ModelInfo) -> bool:
    """Records count tokens and calls, and nothing else."""
    for price in [model.prices] if isinstance(model.prices, types.ModelPrice) else [p.prices for p in model.prices]:
        keys = {key for key, value in vars(price).items() if value is not None}
        others = keys - {*_RATES, "requests_kcount"}
        lacks_output = "output_mtok" not in keys and any("output" in key for key in others)
        if "output_reasoning_mtok" in keys or lacks_output or (others and "input_mtok" not in keys):
            return False
    return True


def _prices(model: types.ModelInfo, has_tiers: bool) -> Iterator[list[Any]]:
    """Rows of the table list_prices. Each service tier has one for every period, time of day and length of input."""
    variants = (model.price_variants or []) if has_tiers else []
    conditional = [] if isinstance(model.prices, types.ModelPrice) else model.prices
    limits = [part.constraint for part in conditional] + [variant.constraint for variant in variants]
    days = {str(limit.start_date) for limit in limits if isinstance(limit, types.StartDateConstraint)}
    hours = [limit for limit in limits if isinstance(limit, types.TimeOfDateConstraint)]
    minutes = sorted({0, 1440, *(at.hour * 60 + at.minute for h in hours for at in (h.start_time, h.end_time))})
    tiers = {variant.when[key] for variant in variants for key in _TIER_KEYS if key in variant.when} - {"default"}
    contexts = {"standard": dict[str, str]()} | {tier: dict.fromkeys(_TIER_KEYS, tier) for tier in sorted(tiers)}

    for day, next_day in pairwise([FIRST_DAY, *sorted(days), LAST_DAY]):
        midnight = datetime.combine(date.fromisoformat(day), datetime.min.time(), UTC)
        found = {
            span: {tier: model.get_prices(midnight + timedelta(minutes=span[0]), ask) for tier, ask in contexts.items()}
            for span in pairwise(minutes)
        }
        if all(prices == found[0, minutes[1]] for prices in found.values()):
            found = {(0, 1440): found[0, minutes[1]]}
        for span, prices in found.items():
            rates = (rate for price in prices.values() for rate in vars(price).values())
            starts = {step.start for rate in rates if isinstance(rate, types.TieredPrices) for step in rate.tiers}
            for above, up_to in pairwise([-1, *sorted(starts), MOST_TOKENS]):
                for tier, price in prices.items():
                    yield [tier, day, next_day, *span, above, up_to, *_rates(price, above)]


def _rates(price: types.ModelPrice, above: int) -> list[float]:
    """Dollars for 1,000 tokens of each kind, and for one call. A rate that is left out is free, or its parent's."""

    def rate(key: str, otherwise: float = 0.0) -> float:
        value: Decimal | types.TieredPrices | None = getattr(price, key)
        if isinstance(value, types.TieredPrices):
            value = [value.base, *(tier.price for tier in value.tiers if tier.start <= above)][-1]
        return otherwise if value is None else float(value / 1000)

    uncached = rate("input_mtok")
    write = rate("cache_write_mtok", uncached)
    cached = [rate("cache_read_mtok", uncached), write, rate("cache_write_1h_mtok", write)]
    return [uncached, rate("output_mtok"), *cached, rate("requests_kcount")]


def _is_maker(provider: types.Provider, name: str) -> bool:
    """The library leaves OpenAI's embeddings out of its names."""
    return provider.id == "openai" or bool(provider.model_match and provider.model_match.is_match(name))


def _all_names(provider: types.Provider, model: types.ModelInfo) -> list[tuple[str, str]]:
    """An entry's own id counts too, where the library matches it only by a part."""
    names, id_ = list(_names(model.match, _BEFORE * (provider.id == "aws"))), model.id.lower()
    if model.is_match(id_) and id_ not in dict(names):
        names.append((id_, _escaped(id_) + _AFTER * model.is_match(f"{id_}-20250101")))
    return names


def _names(clause: types.MatchLogic, before: str) -> Iterator[tuple[str, str]]:
    """For the names that a clause stands for: text that they all contain, and a regular expression."""
    match clause:
        case types.ClauseOr(clauses):
            for part in clauses:
                yield from _names(part, before)
        case types.ClauseAnd(clauses):  # The other parts only rule out longer names.
            yield from _names(clauses[0], before)
        case types.ClauseRegex(pattern):
            stem = re.split(r"[^\w/-]", pattern.removeprefix("^"))[0][:-1] if "|" not in pattern else ""
            yield stem, _with_compact_dates(pattern) + _AFTER * (not pattern.endswith("$"))
        case types.ClauseEquals(text):
            yield re.sub(r"-?\d{4}-\d\d-\d\d.*", "", text.lower()), _with_compact_dates(_escaped(text))
        case types.ClauseEndsWith(text):
            yield text.lower(), before + _escaped(text)
        case types.ClauseStartsWith(text) | types.ClauseContains(text):
            before *= isinstance(clause, types.ClauseContains)
            rest = r"[\d-]*" * bool(re.search(r"[-@](0|20\d*)?$", text))
            yield text.lower(), before + _escaped(text) + rest + _AFTER + "(?::.*)?" * text.startswith("ft:")


def _escaped(text: str) -> str:
    return re.sub(r"([^\w/:@ -])", r"\\\1", text.lower())


def _with_compact_dates(pattern: str) -> str:
    """Gateways write 2025-12-11 as 20251211."""
    return re.sub(r"(\d{4}|\\d\{4\})-(\d\d|\\d\{2\})-(\d\d|\\d\{2\})", r"\1-?\2-?\3", pattern)


def _likes(clause: types.MatchLogic | None) -> Iterator[str]:
    match clause:
        case types.ClauseOr(clauses):
            for part in clauses:
                yield from _likes(part)
        case types.ClauseEquals(text):
            yield text.replace("_", "-")
        case types.ClauseStartsWith(text):
            yield f"{text}%"
        case types.ClauseContains(text):
            yield f"%{text}%"
