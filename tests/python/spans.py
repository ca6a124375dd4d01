"""Small OTLP/JSON traces."""

import base64
import json
import re
from collections import Counter
from datetime import UTC, datetime

ELEVEN = int(datetime(2026, 10, 9, 11, tzinfo=UTC).timestamp())
OPERATION, MODEL = "gen_ai.operation.name", "gen_ai.request.model"
TOKENS_IN, TOKENS_OUT = "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"


def attribute_list(attributes):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
    return [
        {
            "key": key,
            "value": {} if value is None else {kinds[type(value)]: str(value) if type(value) is int else value},
        }
        for key, value in attributes.items()
    ]


def span(number, parent=None, attributes=None, trace=1, start=0, seconds=1, **fields):
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"span {number}",
        "startTimeUnixNano": str((ELEVEN + start) * 10**9),
        "endTimeUnixNano": str((ELEVEN + start + seconds) * 10**9),
        "attributes": attribute_list(attributes or {}),
    } | fields


def agent(name, more=None):
    return {OPERATION: "invoke_agent", "gen_ai.agent.name": name} | (more or {})


def chat(tokens, model="claude-sonnet", more=None):
    return {OPERATION: "chat", MODEL: model, TOKENS_IN: tokens} | (more or {})


def tool(name):
    return {OPERATION: "execute_tool", "gen_ai.tool.name": name}


def failure(exception, message="a prompt, quoted"):
    event = {"name": "exception", "attributes": attribute_list({"exception.type": exception})}
    return {"status": {"code": 2, "message": message}, "events": [event]}


def export(*spans, resource=None, scope=None):
    about = {"attributes": attribute_list({"service.name": "svc"} | (resource or {}))}
    return {"resourceSpans": [{"resource": about, "scopeSpans": [{"scope": {"name": scope}, "spans": list(spans)}]}]}


def random_traces(rng):
    """The spans, and for each trace and agent its input tokens and its tool calls."""
    spans, totals = [], Counter()

    def grow(trace, parent, owner, depth):
        """Adds a span and its descendants. Returns whether one has usage short of a tool, and one of the same call."""
        number, kind = len(spans) + 1, rng.choice(["agent", "chat", "chat", "tool", "other"])
        tokens = 1000 * depth + number if kind in ("agent", "chat") and rng.random() < 0.8 else None
        owner = f"agent {number}" if kind == "agent" else owner
        attributes = {
            "agent": agent(owner, {TOKENS_IN: tokens, "session.id": f"s{rng.randrange(3)}"}),
            "chat": chat(tokens, rng.choice(["claude-sonnet", "claude-haiku", "unknown", None])),
            "tool": tool(f"{rng.choice('xy')}{depth}"),
            "other": {"tenant.id": rng.choice(["acme", "globex"]), "run.status": rng.choice(["OK", None])},
        }[kind]
        start = rng.choice([0, 400, 86_400]) + rng.randrange(60)
        status = {"code": 0 if kind == "chat" and tokens else rng.choice([0, 0, 2])}
        spans.append(span(number, parent, attributes, trace, start, status=status))
        beneath = [grow(trace, number, owner, depth + 1) for _ in range(rng.randrange(4) if depth < 3 else 0)]
        anywhere, in_call = any(a for a, _ in beneath), any(c for _, c in beneath)
        totals[trace, owner, "tools"] += kind == "tool"
        # Deeper spans have more tokens, so the deepest of a call is also its fullest.
        totals[trace, owner, "tokens"] += tokens if tokens and not (in_call if kind == "chat" else anywhere) else 0
        return kind != "tool" and (bool(tokens) or anywhere), kind in ("chat", "other") and (bool(tokens) or in_call)

    for trace in range(1, 7):
        grow(trace, rng.choice([None, 999]), "svc", 0)
    return spans, +totals


def to_protobuf(exported):
    """By protobuf's own parser, which takes ids in base64."""
    from google.protobuf.json_format import Parse
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    def in_base64(match):
        return match[1] + base64.b64encode(bytes.fromhex(match[2])).decode()

    text = re.sub(
        r'("(?:trace|span|parentSpan)Id": ")([0-9a-f]{32}|[0-9a-f]{16})(?=")', in_base64, json.dumps(exported)
    )
    return Parse(text, ExportTraceServiceRequest()).SerializeToString()
