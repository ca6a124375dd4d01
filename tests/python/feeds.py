"""Random records for the oracle, each written in a random one of its spellings."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from numbers import Number

import pytest

from oracle import EPOCH, Record

# Around local midnight and the end of daylight saving in New York, and a day later.
MOMENTS = [
    datetime(2026, 11, 1, 4),
    datetime(2026, 11, 1, 6),
    datetime(2026, 11, 2, 0),
    datetime(2026, 11, 2, 5),
]
MODELS = [
    "claude-sonnet",
    "claude-haiku",
    "claude-sonnet-20250929",
    "claude-haiku-latest",
    "claude-sonnet-mini",
]


def random_record(rng, earlier):
    def maybe(value):
        return value if rng.random() < 0.7 else None

    if earlier and rng.random() < 0.25:
        resent = rng.choice(earlier)
        changes = [{}, {}, {"latency": rng.randrange(9)}, {"tokens_out": rng.randrange(500)}]
        return replace(resent, **rng.choice(changes))
    edge = rng.choice([0, -1, 30_000_000, 29_999_999, rng.randrange(300_000_000)])
    record = Record(
        stream="agent_traces",
        at=rng.choice(MOMENTS) + timedelta(minutes=5 * rng.randrange(3), microseconds=edge),
        tenant=rng.choice(["default", "acme", "globex"]),
        agent=rng.choice("ab"),
        status=rng.choice(["COMPLETED", "COMPLETED", "FAILED", "STARTED"]),
        event_id=maybe(maybe(f"e{rng.randrange(40)}")),
        trace_id=maybe(f"t{rng.randrange(40)}"),
        session=maybe(f"s{rng.randrange(5)}"),
        error="boom" if rng.random() < 0.1 else None,
        latency=maybe(rng.randrange(5000)),
        tokens_in=maybe(rng.randrange(3000)),
        tokens_out=maybe(rng.randrange(500)),
        reported=rng.choice([None, None, Fraction(0), Fraction(rng.randrange(1000), 10_000)]),
        tools=tuple((rng.choice("xyz"), None, False) for _ in range(rng.randrange(4))),
        is_broken=rng.random() < 0.08,
    )
    if rng.random() < 0.4:
        return record
    return replace(
        record,
        stream="agent_runs",
        status=rng.choice(["OK", "OK", "SUCCESS", None, "ERROR", "HEALTHCHECK", "EVAL"]),
        model=rng.choice([*MODELS, None]),
        cache_read=maybe(rng.randrange(2000)),
        cache_write=maybe(rng.randrange(500)),
        tools=tuple((name, maybe(rng.randrange(900)), rng.random() < 0.2) for name, _, _ in record.tools),
    )


def spell(rng, record):
    def number(value):
        return rng.choice([None, ""]) if value is None else rng.choice([int, float, str])(value)

    def word(value):
        return rng.choice([None, ""]) if value is None else rng.choice([value.lower(), f" {value.upper()} "])

    micros = (record.at - EPOCH) // timedelta(microseconds=1)
    elsewhere = record.at.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=5, minutes=45)))
    at = rng.choice([str(record.at), record.at.isoformat() + "Z", elsewhere.isoformat(), micros, f"{micros}999"])
    fields = {
        "tenant_id": record.tenant,
        "event_id": record.event_id or rng.choice([None, ""]),
        "trace_id": record.trace_id,
        "session_id": record.session,
        "error_message": record.error,
        "latency_ms": number(record.latency),
        "cost_usd": None if record.reported is None else float(record.reported),
    }
    if record.stream == "agent_traces":
        fields |= {"timestamp": at, "agent_id": record.agent, "action": word(record.status)}
        fields |= {"tokens_input": number(record.tokens_in), "tokens_output": number(record.tokens_out)}
        fields |= {"tools_used": [name for name, _, _ in record.tools]}
    else:
        fields |= {
            "ts": at,
            "agent": record.agent,
            "status": word(record.status),
            "model": word(record.model),
        }
        fields |= {"input_tokens": number(record.tokens_in), "output_tokens": number(record.tokens_out)}
        fields |= {
            "cache_read_tokens": number(record.cache_read),
            "cache_write_tokens": number(record.cache_write),
        }
        fields |= {"tool_calls": [{"name": name, "ms": number(ms), "error": bad} for name, ms, bad in record.tools]}
    if record.is_broken:
        return rng.choice([json.dumps(fields)[:-9], json.dumps(fields | {"latency_ms": "n/a"})])
    return json.dumps({name: value for name, value in fields.items() if value is not None or rng.random() < 0.5})


def assert_same_rows(actual, expected, label=""):
    def is_number(value):
        return isinstance(value, Number | Decimal) and not isinstance(value, bool)

    def ordered(rows):
        rows = [[float(value) if is_number(value) else value for value in row] for row in rows]
        return sorted(rows, key=lambda row: [f"{v + 1e-10:.7f}" if is_number(v) else str(v) for v in row])

    close = [[pytest.approx(v, rel=1e-9, abs=2e-12) if is_number(v) else v for v in row] for row in ordered(expected)]
    assert ordered(actual) == close, label
