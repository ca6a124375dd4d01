"""Seeded fuzzing of the framing and the staging models. `make soak` tries many more, from a new seed."""

import json
import random
import time

import pytest

from agentmart.ingest.marks import Opening
from agentmart.ingest.source import Progress, Source
from spans import agent, chat, export, failure, span, tool
from support import SOAK, dbt_succeeded, event, run

SEED = int(time.time()) if SOAK else 14
ODD = [
    *(None, True, "", " ", 0, -1, 1.5, 1e308, -1e308, 10**40, float("nan"), float("inf"), "1e999", "9" * 400),
    *("\0", "\ud800", "é" * 5000, "%_\\'", '"', '{"a":', '{"a": 1}', "[]", "null", "2026-13-45", "0000-00-00 00:00:00"),
    *([], {}, [[]], [None], [{}], {"": ""}, {"name": None}, {"stringValue": 1}, ["x"] * 300, 9999999999999999999),
]


def nested(rng):
    value = rng.choice(ODD)
    for _ in range(rng.choice([1, 3, 200])):
        value = rng.choice([[value], {"a": value}])
    return value


def mutated(rng, value, chance):
    if rng.random() < chance:
        return rng.choice(ODD) if rng.random() < 0.9 else nested(rng)
    if isinstance(value, dict):
        return {key: mutated(rng, part, chance) for key, part in value.items() if rng.random() > chance / 2}
    if isinstance(value, list):
        return [mutated(rng, part, chance) for part in value]
    return value


def damaged(rng, text):
    cut = rng.randrange(1, len(text))
    return text[:cut] + rng.choice(["", text[cut + 1 :], rng.choice('{}[]",:\\') + text[cut:]])


def framed(path, sizes):
    """The records in a file that is read each time it has grown to one of `sizes`."""
    data, progress, records = path.read_bytes(), Progress(), []
    for size in (*sizes, len(data)):
        path.write_bytes(data[:size])
        source = Source(str(path), path.parent)
        if opening := Opening.of(source):
            for chunk in source.chunks(progress, opening.is_document, size=256):
                progress = chunk.after
                records += chunk.block.records()
        source.close()
    return records, source.unread


def test_a_damaged_record_never_costs_its_neighbours(tmp_path):
    rng = random.Random(SEED)
    for _ in range(20_000 if SOAK else 600):
        indent, (start, between, end) = rng.choice(
            [(None, ("", ending, ending)) for ending in ("\n", "\r\n", "\r")]
            + [
                (None, ("[", ", ", "]")),
                (None, ("[\n", ",\n", "\n]")),
                (2, ("[\n", ",\n", "\n]\n")),
                (2, ("", "\n", "\n")),
            ]
        )
        extras = [{}, {"note": 'a "} ], {" \\'}, {"tool_calls": [{"name": "x"}, {"name": "y"}]}, {"usage": {"a": [1]}}]
        texts = [json.dumps(run(**rng.choice(extras), n=n), indent=indent) for n in range(5)]
        whole = [text.encode() for text in texts]
        if is_damaged := rng.random() < 0.7:
            place = rng.randrange(4)
            texts[place] = damaged(rng, texts[place])
            del whole[place]
        text = start + between.join(texts) + end
        (tmp_path / "f").write_text(text, newline="")
        sizes = [] if is_damaged else sorted(rng.sample(range(len(text)), 3))
        records, unread = framed(tmp_path / "f", sizes)
        assert ([record for record in records if record in whole or not is_damaged], unread) == (whole, 0), (
            SEED,
            text,
            sizes,
        )


@pytest.mark.soak
def test_no_record_of_any_shape_makes_a_model_fail(site):
    rng = random.Random(SEED)
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 1}}
    calls = ["x", {"name": "y", "ms": 3, "error": "TimeoutError"}, {"function": {"name": "z"}}]
    full = {"event_id": "e", "trace_id": "t", "session_id": "s", "latency_ms": 5, "cost_usd": 0.5, "error_message": "m"}
    more = {"gen_ai.usage.cost": 0.1, "gen_ai.response.id": "r", "metadata": '{"tenant_id": "x"}', "session.id": "s"}

    def samples(n):
        yield "agent_runs", run(**full, model="claude-sonnet", usage=usage, tool_calls=calls, error={"type": "E"})
        yield "agent_traces", event(**full, tokens_input=3, tools_used=["x"])
        spans = (
            span(1, None, agent("a"), n),
            span(2, 1, chat(5, more=more), n),
            span(3, 2, tool("x"), n, **failure("E")),
        )
        yield "otlp", export(*spans, scope="s")

    lines = {}
    for number in range(1, 30_000 if SOAK else 1000):
        for stream, record in samples(number):
            text = json.dumps(mutated(rng, record, 0.02 if stream == "otlp" else 0.08))
            lines.setdefault(stream, []).append(damaged(rng, text) if len(text) > 2 and rng.random() < 0.05 else text)
    for stream, texts in lines.items():
        deep = [f'{{"a": {opening * 500_000}0{closing * 500_000}}}' for opening, closing in ("[]", ('{"a":', "}"))]
        site.drop("{}", *texts, *deep, *(text.replace('"a"', '"ts"', 1) for text in deep), stream=stream)
    counts = site.load().records
    assert min(counts["kept"], counts["rejected"], counts["duplicates"]) > 100
    assert site.rows("from rejected_records where reason like '%set aside%'") == [], SEED
    if SOAK:
        assert dbt_succeeded(site.dbt("test"))
