"""ClickHouse, embedded: `bare INBOX OUT PRICES` keeps the raw lines and fills the core tables by materialized views.

`full` does all our work instead. `export` then writes the core tables as Parquet, to be compared, and is not timed.
`spans` keeps the raw lines and makes a row of each span, with its model and tokens, and no runs or prices.
"""

import os
import sys

import clickhouse_full
from chdb.session import Session

mode, inbox, out, prices_path = sys.argv[1:]
os.makedirs(out, exist_ok=True)
session = Session(f"{out}/db")

SHARED = "tenant_id String, trace_id String, session_id String, latency_ms Int64, error_message String"
RECORD = (
    f"Tuple({SHARED}, ts String, agent String, model String, input_tokens Int64, output_tokens Int64, status String, "
    "tool_calls Array(Tuple(name String, ms Nullable(Int64))))"
)
EVENT = (
    f"Tuple({SHARED}, timestamp String, agent_id String, action String, tokens_input Int64, tokens_output Int64, "
    "cost_usd Float64, tools_used Array(String))"
)
BARE = f"""
set max_threads = 2, max_insert_threads = 2, parallel_view_processing = 1, join_use_nulls = 1, session_timezone = 'UTC';
create table prices engine = Memory as select * from file('{prices_path}', CSVWithNames);
create table raw_runs (line String codec(ZSTD)) engine = MergeTree order by ();
create table raw_traces (line String codec(ZSTD)) engine = MergeTree order by ();
create table agent_runs (
    event_ts DateTime64(3, 'UTC'), tenant_id LowCardinality(String), agent_id LowCardinality(String), trace_id String,
    session_id String, model LowCardinality(String), provider LowCardinality(Nullable(String)),
    status LowCardinality(String), is_success Bool, latency_ms Int64, input_tokens Int64, output_tokens Int64,
    cost_usd Nullable(Float64), tools Array(Tuple(name String, ms Nullable(Int64)))
) engine = MergeTree order by event_ts;
create materialized view from_runs to agent_runs as
select toDateTime64(r.ts, 3, 'UTC') as event_ts, r.tenant_id as tenant_id, r.agent as agent_id, r.trace_id as trace_id,
    r.session_id as session_id, r.model as model, provider, r.status as status,
    r.status = 'OK' and r.error_message = '' as is_success, r.latency_ms as latency_ms, r.input_tokens as input_tokens,
    r.output_tokens as output_tokens, r.tool_calls as tools,
    (r.input_tokens * input_price_per_1k + r.output_tokens * output_price_per_1k) / 1000 as cost_usd
from (select JSONExtract(line, '{RECORD}') as r from raw_runs) as parsed left join prices on r.model = prices.model
where r.status not in ('HEALTHCHECK', 'EVAL');
create materialized view from_traces to agent_runs as
select toDateTime64(left(r.timestamp, 23), 3, 'UTC') as event_ts, r.tenant_id as tenant_id, r.agent_id as agent_id,
    r.trace_id as trace_id, r.session_id as session_id, r.action as status,
    r.action = 'completed' and r.error_message = '' as is_success, r.latency_ms as latency_ms,
    r.tokens_input as input_tokens, r.tokens_output as output_tokens, r.cost_usd as cost_usd,
    arrayMap(name -> (name, null), r.tools_used) as tools
from (select JSONExtract(line, '{EVENT}') as r from raw_traces) where r.action in ('completed', 'failed');
create materialized view agent_tool_calls engine = MergeTree order by event_ts as
select event_ts, agent_id as agent, trace_id, model, provider, tool.1 as tool_name, tool.2 as tool_ms,
    cost_usd as estimated_cost_usd, tenant_id, tool_index, cost_usd / length(tools) as allocated_cost_usd
from agent_runs array join tools as tool, arrayEnumerate(tools) as tool_index;
create materialized view windows engine = AggregatingMergeTree order by (window_start, tenant_id, agent_id) as
select toStartOfFiveMinutes(event_ts) as window_start, tenant_id, agent_id, avgState(is_success) as success,
    avgState(latency_ms) as latency, quantilesExactInclusiveState(0.5, 0.95, 0.99)(latency_ms) as percentiles,
    countState() as runs, sumState(input_tokens + output_tokens) as tokens, sumState(cost_usd) as cost
from agent_runs group by window_start, tenant_id, agent_id;
create view agent_performance_metrics as
select toDateTime64(window_start, 3, 'UTC') as window_start, tenant_id, agent_id, avgMerge(success) as success_rate,
    avgMerge(latency) as avg_latency_ms, quantilesExactInclusiveMerge(0.5, 0.95, 0.99)(percentiles) as percentiles,
    countMerge(runs) as total_traces, sumMerge(tokens) as total_tokens, sumMerge(cost) as total_cost_usd
from windows group by all;
insert into raw_runs select * from file('{inbox}/agent_runs/*', LineAsString);
insert into raw_traces select * from file('{inbox}/agent_traces/*', LineAsString)
"""

SPAN = (
    "Tuple(traceId String, spanId String, parentSpanId String, name String, startTimeUnixNano UInt64, "
    "endTimeUnixNano UInt64, attributes Array(Tuple(key String, value Tuple(stringValue String, intValue Int64))))"
)
SPANS = f"""
set max_threads = 2, max_insert_threads = 2, min_insert_block_size_bytes = 32000000, max_block_size = 8;
create table raw (line String codec(ZSTD)) engine = MergeTree order by ();
create materialized view spans engine = MergeTree order by () as
with key -> arrayFirst(each -> each.1 = 'gen_ai.' || key, span.attributes).2 as attribute
select span.traceId as trace_id, span.spanId as span_id, span.parentSpanId as parent_id, span.name as name,
    span.startTimeUnixNano as started, span.endTimeUnixNano as ended, attribute('request.model').1 as model,
    attribute('agent.name').1 as agent_id, attribute('tool.name').1 as tool_name,
    attribute('usage.input_tokens').2 as input_tokens, attribute('usage.output_tokens').2 as output_tokens
from raw
array join JSONExtract(line, 'resourceSpans', 'Array(Tuple(scopeSpans Array(Tuple(spans Array({SPAN})))))') as resource
array join resource.scopeSpans as scope array join scope.spans as span;
insert into raw select * from file('{inbox}/otlp/*', LineAsString);
insert into function file('{out}/tokens.csv') select sum(input_tokens + output_tokens) from spans
"""

if mode == "export":
    for name in ("agent_runs", "agent_tool_calls", "agent_performance_metrics"):
        os.makedirs(f"{out}/{name}")
        session.query(f"insert into function file('{out}/{name}/all.parquet') select * from {name}")
else:
    job = {"bare": BARE, "full": clickhouse_full.statements(inbox, prices_path), "spans": SPANS}[mode]
    for statement in job.strip(";\n").split(";"):
        session.query(statement)
session.close()
