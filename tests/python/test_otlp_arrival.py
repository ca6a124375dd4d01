"""However the spans of random traces arrive, the marts end the same, and as a plain walk of the trees says."""

import random
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from spans import TOKENS_IN, agent, chat, export, span, tool
from support import core_cycle


def random_traces(rng):
    """The spans, and for each trace and agent its input tokens and its tool calls."""
    spans, totals = [], Counter()

    def grow(trace, parent, owner, depth):
        """Adds a span and its descendants. Returns whether any of them carries usage."""
        number, kind = len(spans) + 1, rng.choice(["agent", "chat", "chat", "tool", "other"])
        tokens = rng.randrange(1, 900) if kind in ("agent", "chat") and rng.random() < 0.8 else None
        owner = f"agent {number}" if kind == "agent" else owner
        attributes = {
            "agent": agent(owner, {TOKENS_IN: tokens, "session.id": f"s{rng.randrange(3)}"}),
            "chat": chat(tokens, rng.choice(["claude-sonnet", "claude-haiku", "unknown", None])),
            "tool": tool(rng.choice("xy")),
            "other": {"tenant.id": rng.choice(["acme", "globex"]), "run.status": rng.choice(["OK", None])},
        }[kind]
        start = rng.choice([0, 400, 86_400]) + rng.randrange(60)
        spans.append(span(number, parent, attributes, trace, start, status={"code": rng.choice([0, 0, 2])}))
        beneath = [grow(trace, number, owner, depth + 1) for _ in range(rng.randrange(4) if depth < 3 else 0)]
        totals[trace, owner, "tools"] += kind == "tool"
        totals[trace, owner, "tokens"] += tokens if tokens and not any(beneath) else 0
        return bool(tokens) or any(beneath)

    for trace in range(1, 7):
        grow(trace, rng.choice([None, 999]), "svc", 0)
    return spans, +totals


def marts_of(site):
    names = set(site.column("show tables")) - {"record_counts"}
    return {name: site.rows(f"select columns(lambda c: c <> 'loaded_at') from {name} order by all") for name in names}


@settings(max_examples=4)
@given(seed=st.integers(0, 2**32))
def test_shuffled_split_and_resent_spans_give_the_same_marts(new_site, seed):
    rng, at_once, piecemeal = random.Random(seed), new_site(), new_site()
    spans, totals = random_traces(rng)
    at_once.load(export(*spans), stream="otlp")
    found = Counter()
    for trace, owner, tokens, tools in at_once.rows(
        "select trace_id, agent_id, input_tokens, tool_call_count from agent_runs"
    ):
        found.update({(int(trace, 16), owner, "tokens"): tokens or 0, (int(trace, 16), owner, "tools"): tools})
    assert +found == totals

    resent = rng.sample(spans, len(spans) // 3)
    arriving = rng.sample(spans + resent, len(spans + resent))
    for part in range(4):
        piecemeal.drop(*map(export, arriving[part::4]), stream="otlp")
        core_cycle(piecemeal) if rng.random() < 0.5 else piecemeal.load()
    piecemeal.load()
    assert marts_of(piecemeal) == marts_of(at_once)
    counts = at_once.status()["records"]
    assert piecemeal.status()["records"] == counts | {"loaded": len(arriving), "duplicates": len(resent)}
