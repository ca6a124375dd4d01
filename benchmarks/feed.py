"""Generated telemetry for the benchmarks: half run records and half trace events, about 300 bytes each."""

import gzip
import hashlib
import json
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import duckdb

PRICES = {
    "claude-sonnet": ("anthropic", 0.003, 0.015),
    "claude-haiku": ("anthropic", 0.0008, 0.004),
    "gpt-4o": ("openai", 0.0025, 0.01),
}
START = 1_790_000_000


@dataclass(frozen=True)
class Shape:
    records: int
    per_file: int = 10_000
    tenants: int = 20
    most_tools: int = 4
    least_tools: int = 0
    duplicate_percent: int = 0
    bad_percent: int = 0
    suffix: str = ".jsonl"
    first: int = 0  # The first record's number, which sets its ids and its time.
    per_second: int = 20


# `pick(n, salt, k)` is a repeatable number below k. Events arrive up to 20 seconds out of order.
_LINES = """
with numbered as (
    select range as place, case when pick(range, 0, 100) < {duplicate_percent} and range > 50
        then range - 1 - pick(range, 1, 50) else range end as n
    from range({low}, {high})
),
fields as (
    select *,
        make_timestamp_ms({start} * 1000::bigint + n * 1000 // {per_second} - pick(n, 2, 20000)) as at_time,
        'tenant-' || pick(n, 3, {tenants}) as tenant,
        'agent-' || pick(n, 4, 12) as agent,
        md5(n || '{stream}') as trace,
        100 + pick(n, 5, 9000) as tokens_in,
        10 + pick(n, 6, 900) as tokens_out,
        50 + pick(n, 7, 200) * pick(n, 8, 100) as latency,
        pick(n, 9, 100) as luck,
        list_transform(range({least_tools} + pick(n, 10, {most_tools} - {least_tools} + 1)), lambda i: struct_pack(
            name := ['search_kb', 'read_file', 'run_tests', 'web_search', 'summarize'][1 + pick(n + i, 11, 5)],
            ms := 5 + pick(n + i, 12, 3000)
        )) as tools
    from numbered
)
select case when pick(place, 13, 100) < {bad_percent} then line[:80] else line end
from (select place, {record}::varchar as line from fields)
"""
_RECORDS = {
    "agent_runs": """json_object(
        'ts', strftime(at_time, '%Y-%m-%d %H:%M:%S.%g'), 'agent', agent, 'tenant_id', tenant, 'trace_id', trace,
        'model', ['claude-sonnet', 'claude-haiku', 'gpt-4o', 'custom-llm'][1 + pick(n, 14, 4)],
        'input_tokens', tokens_in, 'output_tokens', tokens_out, 'latency_ms', latency,
        'status', case when luck < 3 then 'HEALTHCHECK' when luck < 5 then 'EVAL' when luck < 9 then 'ERROR'
            else 'OK' end,
        'tool_calls', tools)""",
    "agent_traces": """json_object(
        'event_id', 'e' || left(md5(n::varchar), 15), 'event_type', 'agent_trace',
        'timestamp', strftime(at_time, '%Y-%m-%dT%H:%M:%S.%gZ'), 'tenant_id', tenant, 'agent_id', agent,
        'trace_id', trace, 'session_id', 's' || n // 500 || '-' || pick(n, 3, {tenants}),
        'action', case when luck < 10 then 'started' when luck < 15 then 'failed' else 'completed' end,
        'latency_ms', latency, 'tokens_input', tokens_in, 'tokens_output', tokens_out,
        'cost_usd', (tokens_in + 4 * tokens_out) / 1e6,
        'tools_used', list_transform(tools, lambda tool: tool.name))""",
}


def lines(stream: str, shape: Shape, low: int, high: int) -> list[str]:
    with duckdb.connect() as con:
        con.execute("set enable_progress_bar = false")
        con.execute("create macro pick(n, salt, k) as (hash(n * 31 + salt) % k::ubigint)::bigint")
        record = _RECORDS[stream].format(**vars(shape))
        sql = _LINES.format(**vars(shape), low=low, high=high, start=START, stream=stream, record=record)
        return [line for (line,) in con.execute(sql).fetchall()]


def write(folder: Path, shape: Shape) -> int:
    """Fills a folder for each stream. Returns the bytes of JSON."""
    size, end = 0, shape.first + shape.records // 2
    for stream in _RECORDS:
        (folder / stream).mkdir(parents=True, exist_ok=True)
        for low in range(shape.first, end, 100_000):
            block = lines(stream, shape, low, min(low + 100_000, end))
            for at in range(0, len(block), shape.per_file):
                data = ("\n".join(block[at : at + shape.per_file]) + "\n").encode()
                size += len(data)
                number = (low + at - shape.first) // shape.per_file
                with (folder / stream / f"part{number:06}{shape.suffix}").open("ab") as file:
                    file.write(gzip.compress(data, 1) if shape.suffix.endswith(".gz") else data)
    return size


def span_maker(first_trace: int) -> Callable[[int], dict[str, object]]:
    """Spans by number, in traces of ten, children first. Each model call carries about 4 kB of prompt."""
    rng = random.Random(first_trace)
    words = [rng.randbytes(rng.randint(1, 4)).hex() for _ in range(5000)]
    text = " ".join(rng.choices(words, k=1_000_000))

    def span(place: int) -> dict[str, object]:
        trace, number = first_trace + place // 10, 10 - place % 10
        at, cut = (START + trace // 5) * 10**9 + number * 10**8, rng.randrange(len(text) - 3000)
        if number in (1, 6):
            attributes = {
                "gen_ai.operation.name": "invoke_agent",
                "gen_ai.agent.name": f"agent-{(trace + number) % 12}",
            }
        elif number in (3, 5, 8):
            attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": f"tool-{number}"}
        else:
            attributes = {
                "gen_ai.operation.name": "chat",
                "gen_ai.request.model": rng.choice(list(PRICES)),
                "gen_ai.response.id": "chatcmpl-" + hashlib.md5(f"{trace}/{number}".encode()).hexdigest(),
                "gen_ai.usage.input_tokens": rng.randrange(9000),
                "gen_ai.usage.output_tokens": rng.randrange(900),
                "gen_ai.system_instructions": text[:2000],
                "gen_ai.input.messages": text[cut : cut + 2000],
            }
        return {
            "traceId": hashlib.md5(str(trace).encode()).hexdigest(),
            "spanId": f"{trace * 16 + number:016x}",
            "parentSpanId": ""
            if number == 1
            else f"{trace * 16 + (5 if number == 6 else 1 if number < 6 else 6):016x}",
            "name": attributes["gen_ai.operation.name"],
            "startTimeUnixNano": str(at),
            "endTimeUnixNano": str(at + rng.randrange(10**9)),
            "attributes": [
                {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
                for key, value in attributes.items()
            ],
        }

    return span


def export(spans: Iterable[dict[str, object]], scope: str = "") -> str:
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "helpdesk"}}]}
    scoped = {"scope": {"name": scope}, "spans": list(spans)}
    return json.dumps({"resourceSpans": [{"resource": resource, "scopeSpans": [scoped]}]})


def write_spans(folder: Path, spans: int, per_line: int, first_trace: int = 0) -> int:
    """Returns the bytes."""
    span = span_maker(first_trace)
    (folder / "otlp").mkdir(parents=True, exist_ok=True)
    with (folder / f"otlp/from{first_trace}.jsonl").open("w") as file:
        for low in range(0, spans, per_line):
            print(export(map(span, range(low, min(low + per_line, spans)))), file=file)
        return file.tell()
