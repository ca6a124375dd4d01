"""The statements by which ClickHouse does our work.

Beyond the bare job, it checks each value as text, drops copies, and fills our columns and six summary marts.
"""

TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
COUNTS = ("latency_ms", *TOKENS)
TEXTS = ("tenant_id", "trace_id", "session_id", "event_id", "model", "environment", "error_type", "error_message")
RUN_NAMES = {"time": "ts", "agent_id": "agent", "status": "status"}
TRACE_NAMES = {"time": "timestamp", "agent_id": "agent_id", "status": "action"}
TRACE_NAMES |= {"input_tokens": "tokens_input", "output_tokens": "tokens_output"}


def staging(stream: str, renamed: dict[str, str], tools_type: str, tools: str, kept: str) -> str:
    names = {name: name for name in (*TEXTS, *COUNTS, "cost_usd")} | renamed
    fields = ", ".join(f"{key} Nullable(String)" for key in names.values())
    text = {name: f"r.{key}" for name, key in names.items()}
    is_readable = [f"({text[name]} is null or toInt64OrNull({text[name]}) >= 0)" for name in COUNTS]
    is_readable += ["(r.cost_usd is null or toFloat64OrNull(r.cost_usd) >= 0)", "at is not null"]
    return f"""
create table raw_{stream} (line String codec(ZSTD)) engine = MergeTree order by ();
create materialized view from_{stream} to runs as
select assumeNotNull(at) as event_ts, toStartOfFiveMinutes(event_ts) as window_start, toDate(event_ts) as event_date,
    '{stream}' as stream, cityHash64(coalesce(r.event_id, line)) as run_id, r.event_id as event_id,
    coalesce(r.tenant_id, 'default') as tenant_id, {text["agent_id"]} as agent_id, r.trace_id as trace_id,
    r.session_id as session_id, r.model as model, provider, r.environment as environment, r.error_type as error_type,
    upper({text["status"]}) as status, status in ('OK', 'COMPLETED') and r.error_message is null as is_success,
    {", ".join(f"toInt64OrNull({text[name]}) as {name}" for name in COUNTS)},
    coalesce(toDecimal64OrNull(r.cost_usd, 12), toDecimal64(
        (input_tokens * input_price_per_1k + output_tokens * output_price_per_1k) / 1000 + 5e-13, 12)) as cost_usd,
    {tools} as tools, now64() as loaded_at
from (
    select line, JSONExtract(line, 'Tuple({fields}, {tools_type})') as r,
        parseDateTime64BestEffortOrNull({text["time"]}, 3) as at
    from raw_{stream}
) as parsed left join prices on r.model = prices.model
where {" and ".join(is_readable)} and agent_id is not null and {kept};
"""


def mart(name: str, keys: str, measures: str, source: str = "agent_runs") -> str:
    return (
        f"create table {name} engine = MergeTree order by () as select {keys}, {measures} from {source} group by all;"
    )


def latency(column: str) -> str:
    return f"avg({column}) as avg_latency_ms, quantilesExactInclusive(0.5, 0.95, 0.99)({column}) as percentiles"


USAGE = (
    "count() as total_traces, sum(input_tokens + output_tokens) as total_tokens, sum(cost_usd) as total_cost_usd, "
    "countIf(cost_usd is null) as unpriced_traces, countIf(not is_success) as failed_traces"
)
METRICS = f"{USAGE}, avg(is_success) as success_rate, {latency('latency_ms')}"
TOOL_METRICS = f"count() as total_calls, {latency('tool_ms')}, sum(allocated_cost_usd) as cost_usd"
TOKEN_TOTALS = ", ".join(f"sum({name}) as all_{name}" for name in TOKENS)
LABEL = "LowCardinality(Nullable(String))"
SESSION_METRICS = f"min(event_ts), max(event_ts), {USAGE}"
RUNS = staging(
    "agent_runs",
    RUN_NAMES,
    "tool_calls Array(Tuple(name String, ms Nullable(String)))",
    "arrayMap(t -> (t.1, toInt64OrNull(t.2)), r.tool_calls)",
    "status not in ('HEALTHCHECK', 'EVAL')",
)
TRACES = staging(
    "agent_traces",
    TRACE_NAMES,
    "tools_used Array(String)",
    "arrayMap(t -> (t, null), r.tools_used)",
    "status in ('COMPLETED', 'FAILED')",
)


def statements(inbox: str, prices_path: str) -> str:
    return f"""
set max_threads = 2, max_insert_threads = 2, join_use_nulls = 1, session_timezone = 'UTC';
create table prices engine = Memory as select * from file('{prices_path}', CSVWithNames);
create table runs (
    event_ts DateTime64(3, 'UTC'), window_start DateTime64(3, 'UTC'), event_date Date, stream LowCardinality(String),
    run_id UInt64, event_id Nullable(String), trace_id Nullable(String), session_id Nullable(String),
    tenant_id LowCardinality(String), agent_id {LABEL}, model {LABEL}, provider {LABEL}, environment {LABEL},
    error_type {LABEL}, status {LABEL},
    is_success Bool, {", ".join(f"{name} Nullable(Int64)" for name in COUNTS)}, cost_usd Nullable(Decimal(18, 12)),
    tools Array(Tuple(name String, ms Nullable(Int64))), loaded_at DateTime64(3, 'UTC')
) engine = ReplacingMergeTree order by (event_ts, run_id);
{RUNS}{TRACES}
insert into raw_agent_runs select * from file('{inbox}/agent_runs/*', LineAsString);
insert into raw_agent_traces select * from file('{inbox}/agent_traces/*', LineAsString);
create view agent_runs as select * from runs final;
create table agent_tool_calls engine = MergeTree order by () as
select event_ts, window_start, run_id, tenant_id, agent_id, trace_id, model, provider, environment, tool.1 as tool_name,
    tool.2 as tool_ms, tool_index, cost_usd as estimated_cost_usd,
    cost_usd / greatest(length(tools), 1) as allocated_cost_usd
from agent_runs array join tools as tool, arrayEnumerate(tools) as tool_index;
{mart("agent_performance_metrics", "window_start, tenant_id, agent_id", METRICS)}
{mart("model_performance_metrics", "window_start, tenant_id, provider, model", METRICS)}
{mart("tool_performance_metrics", "window_start, tenant_id, tool_name", TOOL_METRICS, "agent_tool_calls")}
{mart("agent_performance_daily", "event_date, tenant_id, agent_id", METRICS)}
{mart("daily_costs", "event_date, tenant_id, agent_id, provider, model, environment", f"{USAGE}, {TOKEN_TOTALS}")}
{mart("agent_sessions", "tenant_id, session_id", SESSION_METRICS, "agent_runs where session_id is not null")}
"""
