"""Small OTLP/JSON traces."""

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


def export(*spans, resource=None):
    about = {"attributes": attribute_list({"service.name": "svc"} | (resource or {}))}
    return {"resourceSpans": [{"resource": about, "scopeSpans": [{"spans": list(spans)}]}]}
