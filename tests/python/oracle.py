"""The marts in plain Python, written from the documented rules. It shares no code with the product."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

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
    def all_input(self):
        given, cached = self.tokens_in or 0, (self.cache_read or 0) + (self.cache_write or 0)
        return given + cached if cached > given else given

    @property
    def size(self):
        return self.all_input + (self.tokens_out or 0)

    def is_copy_of(self, other):
        if self.is_broken or other.is_broken:
            return False
        if self.event_id:
            return all(getattr(self, key) == getattr(other, key) for key in ("stream", "tenant", "event_id", "status"))
        return bool(self.trace_id) and self == other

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
    rules: tuple = ()  # Each is (metric, threshold, tenant, agent, min_runs).
    window_minutes: int = 5
    zone: str = "UTC"

    def judge(self):
        """The kept runs, and a count of each outcome."""
        owners, kept = {}, []
        counts = Counter(loaded=len(self.records), kept=0, filtered=0, duplicates=0, rejected=0)
        for place, record in enumerate(self.records):
            copies = [(n, other) for n, other in enumerate(self.records) if record.is_copy_of(other)]
            as_full = [other for _, other in copies if other.size == record.size]
            if record.is_broken or (as_full and as_full[0] != record):
                outcome = "rejected"
            elif copies and min(copies, key=lambda copy: (-copy[1].size, copy[0]))[0] != place:
                outcome = "duplicates"
            elif record.is_filtered:
                outcome = "filtered"
            elif record.trace_id and owner(owners, record).stream != record.stream:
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
        if not tokens([run]):
            run.cost = 0 if record.model and not record.is_success and not record.tools else None
        elif price:
            read, write = record.cache_read or 0, record.cache_write or 0
            uncached = record.all_input - read - write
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

    def day(self, run):
        return run.record.at.replace(tzinfo=UTC).astimezone(ZoneInfo(self.zone)).date()

    def midnight(self, day):
        return datetime.combine(day, time(), ZoneInfo(self.zone)).astimezone(UTC).replace(tzinfo=None)

    def alerts(self, runs):
        for metric, threshold, tenant, agent, min_runs in self.rules:
            breaches = defaultdict(list)
            for run in runs:
                if tenant in (None, "*", run.record.tenant) and agent in (None, "*", run.record.agent):
                    day = self.day(run)
                    whole_day = (self.midnight(day), self.midnight(day + timedelta(days=1)))
                    period = whole_day if metric == "daily_budget" else self.window(run)
                    breaches[*period, tenant and run.record.tenant, agent and run.record.agent].append(run)
            for key, members in breaches.items():
                observed = metrics(members)[{"p95_latency": 3, "daily_budget": 7, "error_rate": 8}[metric]]
                if observed is not None and observed > threshold and len(members) >= min_runs:
                    yield (metric, *key, observed)

    def marts(self):
        """For each mart, some columns and their rows. Events are in the past, so load times play no part."""
        runs, _ = self.judge()
        watermark = max((run.record.at for run in runs), default=EPOCH) - timedelta(seconds=30)
        calls = [(run, index, *tool) for run in runs for index, tool in enumerate(run.record.tools, 1)]

        def windows(name):
            groups = group(runs, lambda run: (*self.window(run), run.record.tenant, getattr(run.record, name)))
            return [(*key, *metrics(members), watermark >= key[1]) for key, members in groups.items()]

        def rows(items, key, values):
            return [(*name, *values(members)) for name, members in group(items, key).items()]

        def span(members):
            return min(run.record.at for run in members), max(run.record.at for run in members)

        def costs(members):
            failed = total(run.cost and run.cost * (not run.record.is_success) for run in members)
            return (*metrics(members)[5:8], total(run.savings for run in members), failed, metrics(members)[9])

        def describe(run):
            r = run.record
            return (r.stream, r.at, r.tenant, r.agent, r.trace_id, r.model, r.is_success, r.latency, run.cost)

        return {
            "agent_runs": (
                "source, event_ts, tenant_id, agent_id, trace_id, model, is_success, latency_ms, cost_usd",
                [describe(run) for run in runs],
            ),
            "agent_tool_calls": (
                "event_ts, tool_index, tool_name, tool_ms, is_error, estimated_cost_usd, allocated_cost_usd",
                [
                    (run.record.at, *call, run.cost, run.cost and run.cost / len(run.record.tools))
                    for run, *call in calls
                ],
            ),
            "agent_performance_metrics": (
                f"window_start, window_end, tenant_id, agent_id, {METRICS}, is_closed",
                windows("agent"),
            ),
            "model_performance_metrics": (
                f"window_start, window_end, tenant_id, model, {METRICS}, is_closed",
                windows("model"),
            ),
            "tool_performance_metrics": (
                f"window_start, window_end, tenant_id, tool_name, total_calls, error_rate, {LATENCIES}",
                rows(
                    calls,
                    lambda call: (*self.window(call[0]), call[0].record.tenant, call[2]),
                    lambda some: (len(some), sum(c[4] for c in some) / len(some), *latencies(c[3] for c in some)),
                ),
            ),
            "agent_performance_daily": (
                f"event_date, tenant_id, agent_id, {METRICS}",
                rows(runs, lambda run: (self.day(run), run.record.tenant, run.record.agent), metrics),
            ),
            "daily_costs": (
                "cost_date, tenant_id, agent_id, model, total_traces, total_tokens, total_cost_usd, "
                "cache_savings_usd, failed_cost_usd, unpriced_traces",
                rows(runs, lambda run: (self.day(run), run.record.tenant, run.record.agent, run.record.model), costs),
            ),
            "agent_sessions": (
                "tenant_id, session_id, session_start, session_end, total_traces, total_tokens, total_cost_usd, "
                "failed_traces",
                rows(
                    [run for run in runs if run.record.session],
                    lambda run: (run.record.tenant, run.record.session),
                    lambda some: (*span(some), *metrics(some)[5:8], sum(not run.record.is_success for run in some)),
                ),
            ),
            "unpriced_models": (
                "model, first_seen, last_seen, unpriced_traces, total_tokens",
                rows(
                    [run for run in runs if run.cost is None],
                    lambda run: (run.record.model,),
                    lambda some: (*span(some), len(some), tokens(some)),
                ),
            ),
            "alerts": ("metric, period_start, period_end, tenant_id, agent_id, observed", list(self.alerts(runs))),
        }


LATENCIES = "avg_latency_ms, p50_latency_ms, p95_latency_ms, p99_latency_ms"
METRICS = f"success_rate, {LATENCIES}, total_traces, total_tokens, total_cost_usd, error_rate, unpriced_traces"


def owner(owners, record):
    """The first report of a record's run. Two tenants, if both are named, are two runs."""
    first = owners.setdefault((record.trace_id, record.agent), record)
    if "default" in (first.tenant, record.tenant) or first.tenant == record.tenant:
        return first
    return owners.setdefault((record.trace_id, record.agent, record.tenant), record)


def group(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def total(values):
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def tokens(runs):
    return sum(run.record.size for run in runs)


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
        (len(runs) - successes) / len(runs),
        sum(run.cost is None for run in runs),
    )
