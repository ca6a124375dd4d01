"""The marts in plain Python, written from the documented rules. It shares no code with the product."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from fractions import Fraction

EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Record:
    """What a record means, however it is spelt."""

    stream: str
    at: datetime
    tenant: str
    agent: str
    status: str | None
    event_id: str | None = None
    trace_id: str | None = None
    session: str | None = None
    model: str | None = None
    error: str | None = None
    latency: int | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    reported: Fraction | None = None
    tools: tuple = ()  # Each is (name, ms, is_error).
    is_broken: bool = False

    @property
    def is_success(self):
        good = ["COMPLETED"] if self.stream == "agent_traces" else ["OK", "SUCCESS", "COMPLETED", None]
        return self.error is None and self.status in good

    @property
    def is_filtered(self):
        if self.stream == "agent_traces":
            return self.status not in ("COMPLETED", "FAILED")
        return self.status in ("HEALTHCHECK", "EVAL")


@dataclass(frozen=True)
class Price:
    model: str
    input: Fraction
    output: Fraction
    valid_from: date | None = None
    cache_read: Fraction | None = None
    cache_write: Fraction | None = None


@dataclass
class Run:
    record: Record
    price: Price | None
    cost: Fraction | None = None
    savings: Fraction | None = None


@dataclass
class World:
    prices: list
    records: list = field(default_factory=list)
    window_minutes: int = 5
    zone: str = "UTC"

    def judge(self):
        """The kept runs, and a count of each outcome."""
        by_event, by_trace, owners, kept = {}, set(), {}, []
        counts = Counter(loaded=len(self.records), kept=0, filtered=0, duplicates=0, rejected=0)
        for record in self.records:
            key = (record.stream, record.tenant, record.event_id, record.status)
            if record.is_broken:
                outcome = "rejected"
            elif record.event_id and key in by_event:
                outcome = "duplicates" if by_event[key] == record else "rejected"
            elif not record.event_id and record.trace_id and record in by_trace:
                outcome = "duplicates"
            else:
                by_event[key] = record
                by_trace.add(record)
                if record.is_filtered:
                    outcome = "filtered"
                elif (
                    record.trace_id
                    and owners.setdefault((record.trace_id, record.agent), record.stream) != record.stream
                ):
                    outcome = "duplicates"
                else:
                    outcome = "kept"
                    kept.append(self.price(record))
            counts[outcome] += 1
        return kept, dict(counts)

    def price(self, record):
        price = None
        for name in (record.model, re.sub(r"-(latest|\d{8}|\d{4}-\d\d-\d\d)$", "", record.model or "")):
            rows = [p for p in self.prices if p.model == name and (p.valid_from or date.min) <= record.at.date()]
            price = price or max(rows, key=lambda p: p.valid_from or date.min, default=None)
        run = Run(record, price)
        if price and (record.tokens_in, record.tokens_out) != (None, None):
            read, write, tokens_in = record.cache_read or 0, record.cache_write or 0, record.tokens_in or 0
            uncached = tokens_in if read + write > tokens_in else tokens_in - read - write
            cached = sum(
                count * (price.input if rate is None else rate)
                for count, rate in ((read, price.cache_read), (write, price.cache_write))
            )
            run.cost = (uncached * price.input + cached + (record.tokens_out or 0) * price.output) / 1000
            run.savings = ((read + write) * price.input - cached) / 1000
        is_reported = record.reported or (record.reported == 0 and not price)
        return replace(run, cost=record.reported) if is_reported else run

    def window(self, run):
        size = timedelta(minutes=self.window_minutes)
        start = EPOCH + (run.record.at - EPOCH) // size * size
        return start, start + size

    def marts(self):
        """For each query, the rows it must give. Events are in the past, so load times play no part."""
        runs, _ = self.judge()
        watermark = max((run.record.at for run in runs), default=EPOCH) - timedelta(seconds=30)
        windows = group(runs, lambda run: (*self.window(run), run.record.tenant, run.record.agent))
        return {
            "select source, event_ts, tenant_id, agent_id, trace_id, model, is_success, latency_ms, "
            "tool_call_count, cost_usd, cache_savings_usd from agent_runs": [
                (
                    r.stream,
                    r.at,
                    r.tenant,
                    r.agent,
                    r.trace_id,
                    r.model,
                    r.is_success,
                    r.latency,
                    len(r.tools),
                    run.cost,
                    run.savings,
                )
                for run in runs
                for r in [run.record]
            ],
            "select event_ts, agent, tool_index, tool_name, tool_ms, is_error, estimated_cost_usd, "
            "allocated_cost_usd from agent_tool_calls": [
                (
                    run.record.at,
                    run.record.agent,
                    index,
                    *tool,
                    run.cost,
                    run.cost and run.cost / len(run.record.tools),
                )
                for run in runs
                for index, tool in enumerate(run.record.tools, 1)
            ],
            f"select window_start, window_end, tenant_id, agent_id, {METRICS}, is_closed from agent_performance_metrics": [
                (*key, *metrics(members), watermark >= key[1]) for key, members in windows.items()
            ],
        }


METRICS = (
    "success_rate, avg_latency_ms, p50_latency_ms, p95_latency_ms, p99_latency_ms, total_traces, total_tokens, "
    "total_cost_usd, error_rate, unpriced_traces"
)


def group(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def total(values):
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def tokens(runs):
    return sum((run.record.tokens_in or 0) + (run.record.tokens_out or 0) for run in runs)


def latencies(values):
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return [known[0] if known else None] * 4
    cuts = statistics.quantiles(known, n=100, method="inclusive")
    return [statistics.mean(known), cuts[49], cuts[94], cuts[98]]


def metrics(runs):
    successes = sum(run.record.is_success for run in runs)
    return (
        successes / len(runs),
        *latencies(run.record.latency for run in runs),
        len(runs),
        tokens(runs),
        total(run.cost for run in runs),
        1 - successes / len(runs),
        sum(run.cost is None for run in runs),
    )
