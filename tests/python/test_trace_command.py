"""What `agentmart trace` shows."""

import re

from spans import agent, chat, export, span
from support import run


def test_trace_shows_spans_and_records_by_any_id(site):
    site.drop(
        export(
            span(3, 2, chat(1000, more={"gen_ai.input.messages": "a private prompt"}), start=2),
            span(2, 1, agent("researcher"), start=1, seconds=3),
            span(1, None, agent("lead"), seconds=5),
            span(7, 8, start=6, events=[None, {"attributes": {}}]),
            span(8, 7, start=7),
            span(1, None, agent("other"), trace=2),
        ),
        stream="otlp",
    )
    tools = [{"name": "search", "ms": 40, "error": "TimeoutError: no answer", "arguments": "a private prompt"}, "read"]
    site.load(run(agent="plain", error="it broke", tool_calls=tools, cost_usd=2))
    runs = dict(site.rows("select agent_id, run_id from agent_runs"))
    shown = site.cli("trace", f"{1:032X}").stdout
    assert [line[55:] for line in shown.splitlines()[-5:]] == [
        *("agent lead", "  agent researcher", "    model claude-sonnet"),
        *("span", "  span"),
    ]
    assert shown.splitlines()[-3].split()[:4] == ["+2.000s", "1.000s", "1,000", "$0.003000"]
    assert site.cli("trace", runs["researcher"]).stdout == shown
    record = site.cli("trace", runs["plain"]).stdout
    assert re.search(
        r"\$2.000000 +record plain.*\n.*it broke\n.*search  FAILED: timeout\n.*no answer\n.*tool read", record
    )
    assert "private" not in shown + record
    assert all(
        "a private prompt" in site.cli("trace", runs[name], "--content").stdout for name in ("researcher", "plain")
    )
    assert "No trace or run has the id" in site.cli("trace", "'; --").stderr
    assert "No trace or run has the id" in site.cli("trace", f"{runs['plain']:030}").stderr
