"""One trace, or one run, as a tree. It reads the raw records, so it is for the warehouse's owner."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from itertools import repeat
from typing import Any

from agentmart import queries
from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.ingest import otlp
from agentmart.pipeline import open_pipeline
from agentmart.transform.plan import restaged

Row = dict[str, Any]


@dataclass
class Step:
    """A span, a run record, or one of its tool calls."""

    name: str
    started_at: datetime | None = None
    ms: int | None = None
    tokens: tuple[int | None, int | None] = (None, None)
    cost: Decimal | None = None
    error_type: str | None = None
    error: str | None = None
    content: list[tuple[str, str]] = field(default_factory=list)
    children: list[Step] = field(default_factory=list)


@dataclass
class Trace:
    id: str | None
    runs: list[Row]  # Of agent_runs.
    roots: list[Step]

    def walk(self) -> Iterator[tuple[int, Step]]:
        """Each step with its depth, after its parent."""
        waiting = [(0, step) for step in reversed(self.roots)]
        while waiting:
            yield (last := waiting.pop())
            waiting += [(last[0] + 1, child) for child in reversed(last[1].children)]


def find(home: Home, id_: str, with_content: bool = False) -> Trace:
    """`id_` is a trace's or a run's. Content is all that was sent, prompts included."""
    with open_pipeline(home.require()) as pipeline:
        pipeline.transform(core_only=True)
        if not (plan := pipeline.plan):
            raise AgentmartError(str(pipeline.build_problem))
        con = pipeline.connection()
        trace_id, record_ids, export_ids = queries.parts_of_trace(con, id_)
        if not (record_ids or export_ids):
            raise AgentmartError(f"No trace or run has the id {id_}. It may not be loaded yet, or have been removed.")
        runs, calls = queries.runs_of_trace(con, trace_id, record_ids), queries.calls_of_trace(con, trace_id)
        records = restaged(con, plan, queries.STAGED_RECORDS, record_ids) if record_ids else []
        spans = restaged(con, plan, queries.STAGED_SPANS, export_ids) if export_ids else []
        payloads = queries.payloads(con, record_ids + export_ids) if with_content else {}
    costs = {run["run_id"]: run["cost_usd"] for run in runs}
    roots = [_of_record(record, costs, payloads) for record in records]
    roots += _of_spans([span for span in spans if span["trace_id"] == trace_id], calls, payloads)
    return Trace(trace_id, runs, sorted(roots, key=lambda step: step.started_at or datetime.min))


def _of_record(record: Row, costs: dict[int, Decimal | None], payloads: dict[int, str]) -> Step:
    id_, tools = record["record_id"], zip(record["tool_calls"], record["tool_errors"] or repeat(None), strict=False)
    name = f"record {record['agent_id']}" + (f" on {record['model']}" if record["model"] else "")
    return Step(
        name + " (filtered, or a duplicate)" * (id_ not in costs),
        record["event_ts"],
        record["latency_ms"],
        (record["input_tokens"], record["output_tokens"]),
        costs.get(id_),
        record["error_type"],
        record["error_message"],
        [("record", payloads[id_])] if id_ in payloads else [],
        [
            Step(
                f"tool {tool['name']}", ms=tool["ms"], error_type=tool["error_type"], error=tool["error_type"] and text
            )
            for tool, text in tools
        ],
    )


def _of_spans(spans: list[Row], calls: dict[str, Row], payloads: dict[int, str]) -> list[Step]:
    """The roots. A span is one if its parent is missing, or if it is the first of a circle."""
    exports = {
        id_: json.loads(payloads[id_], strict=False) for id_ in {span["record_id"] for span in spans} & payloads.keys()
    }
    firsts = {span["span_id"]: span for span in sorted(spans, key=lambda s: s["record_id"], reverse=True)}
    spans = sorted(firsts.values(), key=lambda span: (span["started_at"] or datetime.min, span["span_id"] or ""))
    steps = {span["span_id"]: _of_span(span, calls.get(span["span_id"]), exports) for span in spans}
    roots, tops = [], {id_: id_ for id_ in steps}  # Each span, and one above it.
    for span in reversed(spans):
        id_, top = span["span_id"], tops.get(span["parent_span_id"] or "")
        while top and top != tops[top]:
            tops[top] = tops[tops[top]]
            top = tops[top]
        if top and top != id_:
            steps[span["parent_span_id"]].children.append(steps[id_])
            tops[id_] = top
        else:
            roots.append(steps[id_])
    for step in steps.values():
        step.children.reverse()
    return roots


def _of_span(span: Row, call: Row | None, exports: dict[int, otlp.Json]) -> Step:
    kind, usage = span["kind"] or "span", call or span
    name = (usage["model"] if kind == "model" else span["name"]) or ""
    remark = f" (rejected: {span['reject_reason']})" if span["reject_reason"] else ""
    export = exports.get(span["record_id"])
    return Step(
        f"{kind} {name}".strip() + remark,
        span["started_at"],
        span["ended_at"] and round((span["ended_at"] - span["started_at"]).total_seconds() * 1000),
        (usage["input_tokens"], usage["output_tokens"]),
        call["cost_usd"] if call else None,
        span["error_type"],
        span["error_message"],
        list(_content(otlp.span_at(export, span["span_place"]))) if export else [],
    )


def _content(span: otlp.Json) -> Iterator[tuple[str, str]]:
    yield "name", str(span.get("name"))
    for holder in (span, *_objects(span.get("events"))):
        for attribute in _objects(holder.get("attributes")):
            value = attribute.get("value")
            value = next(iter(value.values()), None) if isinstance(value, dict) else value
            yield str(attribute.get("key")), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _objects(items: object) -> list[otlp.Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
