"""Each optional feature on a large input, and then on a small one. A case sets up a home and returns its writer."""

import hashlib
import json
import random
from collections.abc import Callable, Iterable
from pathlib import Path

import feed
from agentmart.home import Home
from agentmart.prices import listing
from agentmart.publish import marts
from harness import Cost, agentmart, new_home

Writer = Callable[[int, int], None]  # Puts the records or spans from one number until another in the inbox.
Record = dict[str, object]


def _set_vars(home: Path, **values: object) -> None:
    project = home / "dbt_project.yml"
    project.write_text(project.read_text().rpartition("\nvars:")[0] + f"\nvars: {json.dumps(values)}\n")


def _write(path: Path, lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.writelines(line + "\n" for line in lines)


def _records(home: Path, change: Callable[[Record], Record]) -> Writer:
    def write(low: int, high: int) -> None:
        records = map(json.loads, feed.lines("agent_runs", feed.Shape(0), low, high))
        _write(home / f"inbox/agent_runs/{low}.jsonl", (json.dumps(change(record)) for record in records))

    return write


def _spans(home: Path, change: Callable[[list[Record]], str]) -> Writer:
    span = feed.span_maker(0)

    def write(low: int, high: int) -> None:
        batches = ([span(n) for n in range(at, min(at + 500, high))] for at in range(low, high, 500))
        _write(home / f"inbox/otlp/{low}.jsonl", map(change, batches))

    return write


def plain_records(home: Path) -> Writer:
    return _records(home, lambda record: record)


def twenty_paths(home: Path) -> Writer:
    extra = dict.fromkeys(("cache_read_tokens", "cache_write_tokens", "reasoning_tokens"), 5)
    extra |= {"session_id": "s", "provider": "acme", "service_tier": "default", "success": True, "cache_hit": False}
    extra |= {"error_type": None, "error_message": None}
    names = [*json.loads(feed.lines("agent_runs", feed.Shape(0), 0, 1)[0]), *extra]
    _set_vars(home, fields={name: f"log.part{n % 4}.key{n}" for n, name in enumerate(names)})

    def nested(record: Record) -> Record:
        values = list(enumerate((record | extra).values()))
        return {"log": {f"part{part}": {f"key{n}": value for n, value in values[part::4]} for part in range(4)}}

    return _records(home, nested)


def five_dimensions(home: Path) -> Writer:
    sizes, rng = {"environment": 3, "team": 20, "region": 5, "feature": 50, "user_id": 100_000}, random.Random(0)
    _set_vars(home, dimensions=list(sizes))
    return _records(home, lambda record: record | {name: f"v{rng.randrange(size)}" for name, size in sizes.items()})


def listed_models(home: Path) -> Writer:
    """A thousand models that have only list prices."""
    models = sorted({entry["model"] for entry in listing.read(Home(home)).entries()})
    rng = random.Random(0)
    models = rng.sample(models, 1000)
    return _records(home, lambda record: record | {"model": rng.choice(models)})


def thousand_rules(home: Path) -> Writer:
    limits = {"error_rate": 0.5, "p95_latency": 19_000, "window_cost": 50, "window_tokens": 10**8}
    limits |= {"daily_budget": 500, "monthly_budget": 5000, "silent_minutes": 30}
    tenants, agents = ["", "*", *(f"tenant-{n}" for n in range(20))], ["", "*", *(f"agent-{n}" for n in range(12))]
    rules = [
        f"{metric},{limit},{tenant},{agent}"
        for metric, limit in limits.items()
        for tenant in tenants
        for agent in agents
    ]
    rows = [f"rule {n},{rule}" for n, rule in enumerate(random.Random(0).sample(rules, 1000))]
    _write(home / "seeds/alert_rules.csv", ["rule,metric,threshold,tenant_id,agent_id", *rows])
    return plain_records(home)


def plain_spans(home: Path) -> Writer:
    return _spans(home, feed.export)


def escaped_spans(home: Path) -> Writer:
    """Prompts with accents and emoji, escaped as Python writes them."""
    return _spans(home, lambda spans: feed.export(spans).replace(" ab", " \\u00e9").replace(" cd", " \\ud83d\\ude00"))


def twin_spans(home: Path) -> Writer:
    """A second library reports each model call in a trace of its own, without its id or prompt."""

    def twin(span: Record) -> Record:
        trace = hashlib.md5(span["spanId"].encode()).hexdigest()
        kept = [each for each in span["attributes"] if not each["key"].endswith(("id", "messages", "instructions"))]
        return span | {"traceId": trace, "parentSpanId": "", "attributes": kept}

    def doubled(spans: list[Record]) -> str:
        return (
            feed.export(spans) + "\n" + feed.export((twin(span) for span in spans if span["name"] == "chat"), "other")
        )

    return _spans(home, doubled)


CASES = (
    *(plain_records, twenty_paths, five_dimensions, listed_models, thousand_rules),
    *(plain_spans, escaped_spans, twin_spans),
)


def totals(home: Path) -> tuple[str, int, int]:
    """The stream, its runs and their tokens. No feature may change them."""
    with marts.connect(Home(home)) as con:
        return con.execute(
            "select source, count(*), sum(input_tokens + output_tokens) from agent_runs group by 1"
        ).fetchall()[0]


def loads(home: Path, case: Callable[[Path], Writer], size: int) -> tuple[Cost, Cost]:
    """The load of `size`, and the quickest of three later loads of 100."""
    write = case(new_home(home))
    agentmart(home, "load")
    costs = []
    for low, high in ((0, size), *((size + n, size + n + 100) for n in (0, 100, 200))):
        write(low, high)
        costs.append(agentmart(home, "load"))
    return costs[0], min(costs[1:], key=lambda cost: cost.seconds)
