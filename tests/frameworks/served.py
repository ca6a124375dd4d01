"""Compares the marts with the provider's log of what it served to a stack.

A stack's `lacks` names what its emitter does not report. Each excuses only its own part of the comparison.
"""

import base64
from collections import Counter
from fractions import Fraction

from recording import STACKS
from stacks.common import CASES

COUNTS = ("input", "output", "cache_read", "cache_write", "reasoning")
# Dollars for a million tokens: input, output, cache read and cache write. Some emitters report these list prices.
PRICES = {
    "gpt-4o": ("2.5", "10", "1.25", "2.5"),
    "gpt-5.1-codex": ("1.25", "10", "0.125", "1.25"),
    "text-embedding-3-small": ("0.02", "0", "0.02", "0.02"),
    "claude-sonnet-4-5": ("3", "15", "0.3", "3.75"),
    "gemini-2.5-flash": ("0.3", "2.5", "0.03", "0.3"),
}


def seed_prices(site):
    header = ",".join(f"{name}_price_per_1k" for name in COUNTS[:4])
    rows = [f"{model},x,{','.join(f'{float(price) / 1000:.8f}' for price in some)}" for model, some in PRICES.items()]
    site.seed("dim_models", f"model,provider,{header}", *rows)


def spans_of(exports):
    """Each span in an export of its own."""
    for resource in (resource for export in exports for resource in export.get("resourceSpans", [])):
        for scope in resource["scopeSpans"]:
            for span in scope["spans"]:
                yield span, {"resourceSpans": [resource | {"scopeSpans": [scope | {"spans": [span]}]}]}


def trace_ids(exports):
    ids = {span["traceId"] for span, _ in spans_of(exports)}
    return {id_ if len(id_) == 32 else base64.b64decode(id_).hex() for id_ in ids}


def as_reported(call, lacks):
    """The call, with what the emitter can be expected to say of it, and its cost."""
    call = dict(call, is_unknown=call["case"] == "stream" and "stream_usage" in lacks)
    call["output"] -= call["reasoning"] * ("thinking" in lacks)
    call["output"] += call["case"] == "stream" and "exact_stream_output" in lacks
    call |= {count: 0 for count in COUNTS if count in lacks or call["is_unknown"]}
    billed = (call["input"] - call["cache_read"] - call["cache_write"], *(call[count] for count in COUNTS[1:4]))
    call["cost"] = sum(n * Fraction(price) for n, price in zip(billed, PRICES[call["model"]], strict=True)) / 10**6
    call["tools"] = [
        (tool["name"].lower(), call["case"] == "recovered" and "tool_errors" not in lacks)
        for tool in call["tools"]
        if "tools" not in lacks
    ]
    return call


def expected_runs(stack, calls, lacks):
    lead = stack.get("agent", "helpdesk")
    cases = {}
    for call in calls:
        case = "delegate" if call["case"] == "research" and "sub_agent" in lacks else call["case"]
        cases.setdefault(case, []).append(call)
    for case, some in cases.items():
        yield (
            stack.get("agent", "researcher") if case == "research" else lead,
            lead if case == "research" else None,
            "acme" if case == "metadata" and "tenant" not in lacks else "default",
            case == "metadata" and "session" not in lacks,
            case != "failing",
            "no_usage" if any(call["is_unknown"] for call in some) else None,
            *(sum(call[name] for call in some) for name in (*COUNTS, "cost")),
            tuple(sorted(tool for call in some for tool in call["tools"])),
        )


def check(site, name, recorded):
    stack = STACKS[name]
    lacks = stack.get("lacks", [])
    calls = [as_reported(call, lacks) for call in recorded["served"]]
    assert {call["case"] for call in calls} >= set(CASES) - set(stack.get("skips", []))

    def rows(sql):
        return [row[1:] for row in site.rows(sql) if row[0] in ids or not recorded["exports"]]

    ids = trace_ids(recorded["exports"])
    usage = (
        ", ".join("0" if c in lacks else f"coalesce(own.{c}_tokens, 0)" for c in COUNTS) + ", coalesce(own.cost_usd, 0)"
    )
    assert Counter(rows(f"select trace_id, model, {usage} from model_calls as own where not is_error")) == Counter(
        (call["model"], *(call[name] for name in (*COUNTS, "cost"))) for call in calls if not call["failed"]
    )
    tool = "replace(lower(tool_name), ' ', '_'), is_error"
    assert Counter(rows(f"select trace_id, {tool} from agent_tool_calls")) == Counter(
        tool for call in calls for tool in call["tools"]
    )
    if "runs" not in lacks:
        found = rows(
            "select own.trace_id, own.agent_id, caller.agent_id, own.tenant_id, own.session_id is not distinct from "
            f"'s-1', own.is_success, own.unpriced_reason, {usage}, "
            f"array(select ({tool}) from agent_tool_calls where run_id = own.run_id order by all) "
            "from agent_runs as own left join agent_runs as caller on own.parent_run_id = caller.run_id"
        )
        assert Counter((*row[:-1], tuple(row[-1])) for row in found) == Counter(expected_runs(stack, calls, lacks))
