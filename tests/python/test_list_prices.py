"""List prices, against the catalogue's own library."""

import csv
import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price, types
from genai_prices.data import providers

from agentmart.pipeline import open_pipeline
from agentmart.prices import listing
from spans import TOKENS_OUT, chat, export, span
from support import PRICE_HEADER, run

NOW = datetime(2026, 12, 1, 12, tzinfo=UTC)
USAGE = {"output_tokens": 700, "cache_read_tokens": 5000, "cache_write_tokens": 1000, "cache_write_1h_tokens": 400}
CACHE = {
    "gen_ai.usage.cache_read.input_tokens": 5000,
    "gen_ai.usage.cache_write.input_tokens": 1000,
    "gen_ai.usage.cache_creation.1h_input_tokens": 400,
}


def call(number, model, provider=None, tokens=9000, tier=None, at=NOW):
    more = {"gen_ai.provider.name": provider, "openai.response.service_tier": tier, TOKENS_OUT: 700} | CACHE
    times = dict.fromkeys(("startTimeUnixNano", "endTimeUnixNano"), str(int(at.timestamp()) * 10**9))
    return span(number, None, chat(tokens, model, {k: v for k, v in more.items() if v}), trace=number, **times)


def theirs(model, provider, tokens=9000, tier=None, at=NOW):
    context = dict.fromkeys(("service_tier", "processing", "speed"), tier) if tier else None
    usage = Usage(input_tokens=tokens, **USAGE)
    return calc_price(usage, model, provider_id=provider, genai_request_timestamp=at, price_context=context)


def costs_of(site, calls):
    spans = [call(number, *arguments) for number, arguments in enumerate(calls, 1)]
    site.load(*(export(*spans[first : first + 500]) for first in range(0, len(spans), 500)), stream="otlp")
    return site.column("select cost_usd from model_calls order by trace_id")


def spellings(clause):
    """The names that a clause spells out."""
    if isinstance(clause, types.ClauseOr):
        return [name for part in clause.or_ for name in spellings(part)]
    return [text for key, text in vars(clause).items() if key not in ("regex", "and_")]


def calls_to_try(provider, model):
    """Each name once; and the first at each size, in each tier, and on both sides of each change of price."""
    names = list(dict.fromkeys(name.lower() for name in (model.id, *spellings(model.match))))
    names = [name for name in names if provider.find_model(name, all_providers=providers) is model]
    parts = [*(model.prices if isinstance(model.prices, list) else []), *(model.price_variants or [])]
    times = {NOW}
    for limit in filter(None, (part.constraint for part in parts)):
        if isinstance(limit, types.StartDateConstraint):
            edges = [datetime.combine(limit.start_date, datetime.min.time(), UTC)]
        else:
            edges = [datetime.combine(NOW, at) for at in (limit.start_time, limit.end_time)]
        times |= {edge - timedelta(seconds=before) for edge in edges for before in (0, 1)}
    tiers = {
        tier for v in model.price_variants or [] for key, tier in v.when.items() if key not in ("route", "search_type")
    }
    for name in names[1:]:
        yield name, provider.id
    for name in names[:1]:
        for tokens in (9000, 1_100_000):
            yield from (
                (name, provider.id, tokens, tier, at) for tier in (None, *sorted(tiers)) for at in sorted(times)
            )


@pytest.mark.slow
def test_every_model_of_every_provider_costs_what_the_library_says(site):
    by_id = {provider.id: provider for provider in providers}
    calls = [
        arguments
        for provider in providers
        for seller in (provider.id, *(provider.fallback_model_providers or ()))
        for model in by_id[seller].models
        for arguments in calls_to_try(provider, model)
    ]
    priced, unpriced, wrong = set(), {}, []
    for arguments, cost in zip(calls, costs_of(site, calls), strict=True):
        expected = theirs(*arguments)
        entry = (expected.provider.id, expected.model.id)
        if cost is None:
            unpriced[entry] = ", ".join(key for key, value in vars(expected.model_price).items() if value)
        elif abs(cost - expected.total_price) > Decimal("1e-12"):
            wrong.append((arguments, cost, expected.total_price))
        else:
            priced.add(entry)
    print(f"{len(calls):,} calls; {len(priced):,} models priced; unpriced, by their rates:", Counter(unpriced.values()))
    assert wrong == []
    assert len(priced) > 2500
    not_counted = ("audio", "image", "video", "pages", "chars", "reasoning", "messages")
    assert {entry: rates for entry, rates in unpriced.items() if not any(word in rates for word in not_counted)} == {}


# As a producer reports it; then the name and the seller for the library, or none if there is to be no price.
NAMES = [
    (("gpt-4o", None), ("gpt-4o", "openai")),
    (("GPT-4o-2024-05-13", "openai"), ("gpt-4o-2024-05-13", "openai")),
    (("gpt-5-20250807", "azure.ai.openai"), ("gpt-5", "azure")),
    (("text-embedding-3-small", None), ("text-embedding-3-small", "openai")),
    (("ft:gpt-4o-mini-2024-07-18:acme::9x", None), ("ft:gpt-4o-mini-2024-07-18", "openai")),
    (("openai/gpt-4o", "litellm"), ("gpt-4o", "openai")),
    (("anthropic:claude-sonnet-4-5[1m]", None), ("claude-sonnet-4-5", "anthropic")),
    (("openai/gpt-oss-120b", "groq"), ("openai/gpt-oss-120b", "groq")),
    (("groq/openai/gpt-oss-120b", None), ("openai/gpt-oss-120b", "groq")),
    (("google/gemma-4-31b-it", "openrouter"), ("google/gemma-4-31b-it", "openrouter")),
    (("deepseek-chat", "openai"), ("deepseek-chat", "deepseek")),
    (("models/gemini-2.5-flash", "gcp.gemini"), ("gemini-2.5-flash", "google")),
    (("vertex_ai/gemini-2.0-flash-001", None), ("gemini-2.0-flash", "google")),
    (("claude-sonnet-4-5@20250929", "gcp.vertex_ai"), ("claude-sonnet-4-5", "google")),
    (("claude-sonnet-4@20250514", "vertex_ai"), ("claude-sonnet-4@20250514", "google")),
    (("claude-3-5-haiku-latest", None), ("claude-3-5-haiku", "anthropic")),
    (("us.amazon.nova-pro-v1:0", None), ("amazon.nova-pro", "aws")),
    (("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "anthropic"), ("us.anthropic.claude-sonnet-4-5-20250929", "aws")),
    (("anthropic.claude-3-5-sonnet-20241022-v2:0", "aws.bedrock"), ("claude-3-5-sonnet-20241022", "aws")),
    (("grok-4", "x_ai"), ("grok-4", "x-ai")),
    (("openai/gpt-oss-120b", None), None),
    (("openai/gpt-oss-120b", "openai"), None),
    (("claude-sonnet-4-5-mini", "anthropic"), None),
    (("deepseek-r1", "ollama"), None),
    (("gpt-4o", "groq"), None),
    (("whisper-1", "openai"), None),
]


def test_a_name_takes_its_sellers_price_and_never_a_similar_models(site):
    costs = costs_of(site, [reported for reported, _ in NAMES])
    assert dict(zip(NAMES, costs, strict=True)) == {case: case[1] and theirs(*case[1]).total_price for case in NAMES}
    assert site.rows("select provider, priced_as, price_source from agent_runs where model = 'openai/gpt-4o'") == [
        ("openai", "gpt-4o", "list")
    ]
    assert site.value("select input_price_per_1k from model_prices where model = 'openai/gpt-4o'") == 0.0025


def test_the_host_that_was_called_names_the_seller(site):
    more = {"gen_ai.provider.name": "openai", "server.address": "api.groq.com"}
    site.load(export(span(1, None, chat(10**6, "openai/gpt-oss-120b", more))), stream="otlp")
    assert site.rows("select provider, cost_usd from agent_runs") == [("groq", Decimal("0.15"))]


def test_an_own_row_wins_and_keeps_the_catalogues_ratios(site):
    site.seed(
        "dim_models",
        PRICE_HEADER,
        "gpt-4o,openai,0.002,0.008",
        "gpt-5,openai,0.001,0.008",
        "claude-sonnet-4-5,a,0.0024,0.012",
    )
    at_four_fifths = [
        ("gpt-4o", "openai"),
        ("gpt-4o-2024-08-06", "openai"),
        ("gpt-5", "openai", 9000, "flex"),
        ("claude-sonnet-4-5-20250929", "anthropic", 9000, "batch"),
    ]
    apart = ("gpt-4o-2024-05-13", "openai")
    assert costs_of(site, [*at_four_fifths, ("openai/gpt-4o", None), apart]) == [
        *(theirs(*arguments).total_price * 4 / 5 for arguments in (*at_four_fifths, at_four_fifths[0])),
        theirs(*apart).total_price,
    ]
    assert site.column("select price_source from model_calls order by trace_id") == ["own"] * 5 + ["list"]


def test_an_own_row_covers_a_gateways_names_and_takes_only_the_real_sellers_discount(site):
    site.seed("dim_models", PRICE_HEADER, "gpt-4o,openai,1,1", "in-house,me,1,1")
    site.seed("price_adjustments", "multiplier,provider", "0.5,azure", "0.1,openai", "3,me")
    calls = [("gpt-4o", "azure"), ("gpt-4o", None), ("ollama/in-house", None), ("azure/in-house", None)]
    site.load(*(run(model=model, provider=provider, input_tokens=1000) for model, provider in calls))
    assert site.rows("select provider, cost_usd::double from agent_runs order by run_id") == [
        ("azure", 0.5),
        ("openai", 0.1),
        ("me", 3),
        ("me", 3),
    ]


def as_if_from_an_older_catalogue(site):
    """One in which gpt-4o cost twice as much, and gpt-5 did not exist."""
    path = site.home.seeds / listing.NAME
    header, *entries = map(json.loads, path.read_text().splitlines())
    entries = [entry for entry in entries if not entry["model"].startswith("gpt-5")]
    for price in next(e for e in entries if (e["seller"], e["model"]) == ("openai", "gpt-4o"))["prices"]:
        price[7] *= 2
    path.write_text("".join(json.dumps(line) + "\n" for line in (header, *entries)))
    return path, header["genai_prices"]


def test_a_newer_catalogue_changes_no_past_cost_until_it_is_synced(site):
    def costs():
        return site.column("select cost_usd::double from agent_runs order by model, event_ts")

    path, version = as_if_from_an_older_catalogue(site)
    later = (datetime.now(UTC) + timedelta(days=2)).isoformat()
    past = {"ts": "2025-12-01 10:00:00", "input_tokens": 10**6}
    site.load(run(**past, model="gpt-4o"), run(**past, model="gpt-5"), run(**past, model="gpt-4o") | {"ts": later})
    assert costs() == [5, 5, None]
    path.write_text(path.read_text().replace(version, "0.0.1", 1))
    site.load()
    assert costs() == [5, 2.5, 1.25]
    assert version in site.cli("prices", "sync").stdout
    assert "repriced gpt-4o: $7.50 to $5.00 (-$2.50)" in site.cli("load").stderr
    assert costs() == [2.5, 2.5, 1.25]
    path.write_text("<<<<<<< HEAD\n")
    assert "list_prices.jsonl is damaged" in site.cli("load").stderr


def test_pinning_changes_no_cost_and_leaves_a_square_table(site):
    # A spreadsheet's file, which has none of the optional columns and no last line end.
    mine = f"\ufeffPrices\r\n{PRICE_HEADER.replace(',', ';')};note\r\ngpt-4o;mine;9;9;agreed"
    (path := site.home.seeds / "dim_models.csv").write_bytes(mine.encode())
    names = ["gpt-4o-2024-08-06", "gpt-4o-2024-05-13", "claude-sonnet-4-5", "o3", "deepseek-reasoner", "gemini-2.5-pro"]
    times = [NOW, datetime(2025, 5, 1, tzinfo=UTC)]
    calls = [
        (name, None, tokens, tier, at)
        for name in names
        for tokens in (9000, 300_000)
        for tier in (None, "batch")
        for at in times
    ]
    before = costs_of(site, [*calls, ("openai/gpt-oss-120b", "groq"), ("openai/gpt-oss-120b", "openrouter")])

    printed = site.cli("prices", "sync", "--pin").stdout
    assert "Not added: deepseek-reasoner" in printed
    assert "Not added: openai/gpt-oss-120b" in printed
    pinned = path.read_bytes()
    _, *rows = csv.reader(pinned.decode().splitlines(), delimiter=";")
    assert len(set(map(len, rows))) == 1
    assert {row[0] for row in rows[1:]} == {"gpt-4o", *names[1:4], names[5]}
    assert site.load().repriced == []
    assert site.column("select cost_usd from model_calls order by trace_id") == before
    site.cli("prices", "sync", "--pin")
    assert path.read_bytes() == pinned


@pytest.mark.usefixtures("tiny_key_files")
def test_an_edit_rewrites_only_its_models_runs_and_a_new_model_none(site):
    def batches():
        with open_pipeline(site.home) as pipeline:
            return dict(
                pipeline.connection().execute("select model, max(batch_id) from agent_runs group by 1").fetchall()
            )

    site.drop(export(span(1, None, chat(1000, "o3"))), stream="otlp")
    site.load(*(run(model=model, input_tokens=1000, event_id=model) for model in ("gpt-4o", "gpt-4o-mini")))
    site.load(run(model="gpt-5", input_tokens=1000, event_id="new"))
    assert batches() == {"o3": 1, "gpt-4o": 1, "gpt-4o-mini": 1, "gpt-5": 2}
    site.seed("dim_models", PRICE_HEADER, "gpt-4o,openai,3,1")
    assert site.load().repriced == ["repriced gpt-4o: $0.002500 to $3.00 (+$3.00)"]
    assert batches() == {"o3": 1, "gpt-4o": 3, "gpt-4o-mini": 1, "gpt-5": 2}
