"""The documented sample, and the rows it must give. They are worked out from the rules, not by the models."""

import shutil
from datetime import datetime
from typing import Any

from agentmart.home import Home
from agentmart.transform.scaffold import PROJECT

FILES = {
    "agent_runs": PROJECT / "data/sample_runs.jsonl",
    "agent_traces": PROJECT / "data/sample_traces.jsonl",
}

SEEDS = {
    "dim_models": (
        "model,provider,input_price_per_1k,output_price_per_1k\n"
        "claude-sonnet,anthropic,0.003,0.015\n"
        "claude-haiku,anthropic,0.0008,0.004\n"
    ),
    "agent_definitions": "agent_id,agent_name\nplanner,Trip Planner\n",
}


def _at(minute: int, second: int = 0) -> datetime:
    return datetime(2026, 10, 9, 11, minute, second)


_SUPPORT = (_at(0), "support-bot", "t-1001", "claude-sonnet", "anthropic")
_REVIEW = (_at(0, 5), "code-review-bot", "t-1002", "claude-haiku", "anthropic")
_RESEARCH = (_at(0, 15), "research-bot", "t-1004", "custom-llm", None)
_SUPPORT_COST = (1200 * 0.003 + 340 * 0.015) / 1000
_REVIEW_COST = (3000 * 0.0008 + 800 * 0.004) / 1000

TOOL_CALL_COLUMNS = [
    "event_ts",
    "agent",
    "trace_id",
    "model",
    "provider",
    "tool_name",
    "tool_ms",
    "estimated_cost_usd",
]
TOOL_CALLS: list[tuple[Any, ...]] = [
    (*_SUPPORT, "search_kb", 420, _SUPPORT_COST),
    (*_SUPPORT, "create_ticket", 180, _SUPPORT_COST),
    (*_REVIEW, "read_file", 90, _REVIEW_COST),
    (*_REVIEW, "run_tests", 2300, _REVIEW_COST),
    (*_REVIEW, "post_comment", 150, _REVIEW_COST),
    (*_RESEARCH, "web_search", 900, None),
    (*_RESEARCH, "summarize", 700, None),
]
TOOL_CALLS_SQL = f"select {', '.join(TOOL_CALL_COLUMNS)} from agent_tool_calls order by event_ts, tool_index"

WINDOW_COLUMNS = [
    *("window_start", "window_end", "tenant_id", "agent_id", "agent_name", "success_rate"),
    *("avg_latency_ms", "p50_latency_ms", "p95_latency_ms", "p99_latency_ms"),
    *("total_traces", "total_tokens", "total_cost_usd", "error_rate", "unpriced_traces", "is_closed"),
]
_FIRST, _SECOND = (_at(0), _at(5)), (_at(5), _at(10))
# The last kept event is at 11:05:30, which puts the watermark exactly on the end of the first window.
WINDOWS: list[tuple[Any, ...]] = [
    # Latencies 100, 200, 400 and 1,000. The 95th percentile lies 0.95 * 3 = 2.85 places along them.
    (
        *(*_FIRST, "acme", "planner", "Trip Planner", 2 / 4),
        *(1700 / 4, 300, 400 + 0.85 * 600, 400 + 0.97 * 600),
        *(4, 150 + 300 + 40 + 500, 0.01 + 0.02 + 0.04, 2 / 4, 1, True),
    ),
    (
        *_FIRST,
        "default",
        "code-review-bot",
        "code-review-bot",
        1,
        *[4100] * 4,
        1,
        3800,
        _REVIEW_COST,
        0,
        0,
        True,
    ),
    (*_FIRST, "default", "research-bot", "research-bot", 1, *[3300] * 4, 1, 2500, None, 0, 1, True),
    (*_FIRST, "default", "support-bot", "support-bot", 1, *[2150] * 4, 1, 1540, _SUPPORT_COST, 0, 0, True),
    (*_SECOND, "acme", "planner", "Trip Planner", 1, *[250] * 4, 1, 30, 0.005, 0, 0, False),
    (*_SECOND, "globex", "booker", "booker", 0, *[None] * 4, 1, 0, None, 1, 1, False),
]
WINDOWS_SQL = (
    f"select {', '.join(WINDOW_COLUMNS)} from agent_performance_metrics order by window_start, tenant_id, agent_id"
)


def deliver(home: Home) -> None:
    """Puts the sample in a new home's inbox, with its seeds."""
    for name, text in SEEDS.items():
        (home.seeds / f"{name}.csv").write_text(text)
    for stream, path in FILES.items():
        shutil.copyfile(path, home.inbox / stream / path.name)
