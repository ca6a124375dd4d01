"""Believable telemetry for a demonstration: a day, and the same day a week before to compare it with."""

import json
import math
import random
import shutil
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.transform import scaffold


@dataclass(frozen=True)
class Agent:
    id: str
    name: str
    team: str
    model: str
    runs_per_hour: int
    input_tokens: int
    latency_ms: int
    tools: dict[str, int]  # Each with its usual milliseconds.


AGENTS = [
    Agent(
        "helpdesk", "Helpdesk", "support", "claude-sonnet", 260, 2400, 2200, {"search_kb": 400, "create_ticket": 180}
    ),
    Agent("reviewer", "Code Reviewer", "platform", "claude-opus", 30, 9000, 5200, {"read_file": 90, "run_tests": 2300}),
    Agent("analyst", "Data Analyst", "data", "gpt-4o-2024-08-06", 70, 5200, 3800, {"run_sql": 1200, "plot": 350}),
    Agent("router", "Intent Router", "support", "claude-haiku", 340, 500, 450, {}),
    Agent("scout", "Web Scout", "data", "in-house-8b", 20, 3000, 3300, {"web_search": 900, "summarize": 700}),
    Agent("planner", "Trip Planner", "travel", "", 60, 3100, 2900, {"find_flights": 0, "book_hotel": 0}),
]
TENANTS = {"acme": 5, "globex": 3, "initech": 1}
ERRORS = ["429 Too Many Requests", "ValueError: the answer is not JSON", "status 500"]
PRICES = "claude-opus,anthropic,0.015,0.075\ngpt-4o,openai,0.0025,0.01\n"
ALERT_RULES = """rule,metric,threshold,tenant_id,agent_id,min_runs
Failing agent,error_rate,25%,,*,5
Slow helpdesk,p95_latency,10000,,helpdesk,5
Acme's budget,daily_budget,200,acme,,
"""
# The incident, in hours before the end: the helpdesk's search times out, and its retries burn tokens.
INCIDENT = (7.0, 5.5)

_MARKER = ".demo"


def new_home(home: Home) -> None:
    """Makes an empty home, in place of an earlier demo's but of nothing else."""
    if (home.root / _MARKER).exists():
        shutil.rmtree(home.root)
    if home.root.exists() and any(home.root.iterdir()):
        raise AgentmartError(f"{home.root} is not empty, and the demo needs a folder of its own. Name a new one.")
    scaffold.create(home)
    project = home.root / "dbt_project.yml"
    project.write_text(project.read_text().replace("[environment]", "[environment, team]"))
    (home.root / _MARKER).touch()


def deliver(home: Home, end: datetime) -> None:
    """Writes hourly files up to `end`, with a few late, resent and broken records, and the seeds to match."""
    rng = random.Random(7)
    files: dict[tuple[str, int], list[str]] = defaultdict(list)
    for hour in range(48):
        start = end - timedelta(days=6 * (hour < 24), hours=48 - hour)
        rhythm = 1 + 0.7 * math.cos((start.hour - 14) * math.pi / 12)
        for agent in AGENTS:
            for _ in range(round(agent.runs_per_hour * rhythm * (1.08 if hour >= 24 else 1))):
                at = start + timedelta(seconds=rng.uniform(0, 3600))
                in_incident = agent.id == "helpdesk" and INCIDENT[1] < (end - at) / timedelta(hours=1) < INCIDENT[0]
                stream, line = _record(rng, agent, at, in_incident)
                fate = rng.random()
                files[stream, hour + 3 * (fate < 0.01)].append(line[:90] if fate > 0.9997 else line)
                if 0.01 < fate < 0.015:
                    files[stream, hour + 1].append(line)
    for (stream, hour), lines in files.items():
        (home.inbox / stream / f"hour-{hour:02}.jsonl").write_text("\n".join(lines) + "\n")
    with (home.seeds / "dim_models.csv").open("a") as prices:
        prices.write(PRICES)
    (home.seeds / "alert_rules.csv").write_text(ALERT_RULES)
    names = "".join(f"{agent.id},{agent.name}\n" for agent in AGENTS)
    (home.seeds / "agent_definitions.csv").write_text("agent_id,agent_name\n" + names)


def _record(rng: random.Random, agent: Agent, at: datetime, in_incident: bool) -> tuple[str, str]:
    tenant = rng.choices(list(TENANTS), list(TENANTS.values()))[0]
    failed = rng.random() < (0.55 if in_incident else 0.015)
    tokens = round(agent.input_tokens * rng.lognormvariate(0, 0.4) * (4 if in_incident else 1))
    calls = [
        {"name": name, "ms": round(usual * rng.lognormvariate(0, 0.35)), "error": rng.random() < 0.005}
        for name, usual in agent.tools.items()
        if rng.random() < 0.8
    ]
    if in_incident:
        calls += [
            {
                "name": "search_kb",
                "ms": rng.randint(6000, 9000),
                "error": failed and "TimeoutError: the index did not answer",
            }
            for _ in range(2)
        ]
    record: dict[str, Any] = {
        "event_id": f"{rng.getrandbits(64):016x}",
        "trace_id": f"{rng.getrandbits(128):032x}",
        "tenant_id": tenant,
        "session_id": f"{tenant}-{at:%d%H}-{rng.randrange(40)}",
        "latency_ms": round(agent.latency_ms * rng.lognormvariate(0, 0.3)) + (15_000 if in_incident else 0),
        "error_message": ("upstream timeout" if in_incident else rng.choice(ERRORS)) if failed else None,
        "environment": "staging" if rng.random() < 0.06 and not in_incident else "production",
        "team": agent.team,
    }
    if not agent.model:
        return "agent_traces", json.dumps(record | {
            "timestamp": at.isoformat() + "Z", "agent_id": agent.id, "action": "failed" if failed else "completed",
            "tokens_input": tokens, "tokens_output": tokens // 6, "cost_usd": round(tokens * 4e-6, 6),
            "tools_used": [call["name"] for call in calls],
        })  # fmt: skip
    return "agent_runs", json.dumps(record | {
        "ts": at.isoformat() + "Z", "agent": agent.id, "model": agent.model,
        "status": "ERROR" if failed else rng.choices(["OK", "HEALTHCHECK", "EVAL"], [97, 2, 1])[0],
        "input_tokens": tokens if rng.random() > 0.0003 else "n/a", "output_tokens": tokens // 6,
        "tool_calls": calls,
    })  # fmt: skip
