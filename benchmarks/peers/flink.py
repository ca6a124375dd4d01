"""Flink SQL in batch mode: `INBOX OUT PRICES` writes the three core tables as CSV, in one job."""

import sys

from pyflink.common import Configuration
from pyflink.table import EnvironmentSettings, TableEnvironment

inbox, out, prices_path = sys.argv[1:]
config = Configuration()
for key, value in {
    "parallelism.default": "2",
    "execution.batch.adaptive.auto-parallelism.enabled": "false",
    "pipeline.object-reuse": "true",
    "table.local-time-zone": "UTC",
    "taskmanager.memory.managed.size": "2g",
    "taskmanager.memory.network.min": "512m",
    "taskmanager.memory.network.max": "512m",
    "rest.bind-address": "127.0.0.1",
}.items():
    config.set_string(key, value)
env = TableEnvironment.create(EnvironmentSettings.new_instance().in_batch_mode().with_configuration(config).build())


def table(name, columns, path, form, more=""):
    options = f"'connector' = 'filesystem', 'path' = '{path}', 'format' = '{form}' {more}"
    env.execute_sql(f"create table {name} ({columns}) with ({options})")


SHARED = "tenant_id string, trace_id string, session_id string, latency_ms bigint, error_message string"
table(
    "records",
    f"{SHARED}, ts timestamp(3), agent string, `model` string, input_tokens bigint, output_tokens bigint, "
    "status string, tool_calls array<row<name string, ms bigint>>",
    f"{inbox}/agent_runs",
    "json",
)
table(
    "events",
    f"{SHARED}, `timestamp` timestamp_ltz(3), agent_id string, action string, tokens_input bigint, "
    "tokens_output bigint, cost_usd double, tools_used array<string>",
    f"{inbox}/agent_traces",
    "json",
    ", 'json.timestamp-format.standard' = 'ISO-8601'",
)
table(
    "prices",
    "`model` string, provider string, p_in double, p_out double",
    prices_path,
    "csv",
    ", 'csv.ignore-parse-errors' = 'true'",
)
RUN = "event_ts timestamp(3), tenant_id string, agent_id string, trace_id string, `model` string, provider string"
SINKS = {
    "agent_runs": f"{RUN}, session_id string, status string, is_success boolean, latency_ms bigint, "
    "input_tokens bigint, output_tokens bigint, cost_usd double",
    "agent_tool_calls": f"{RUN}, tool_name string, tool_ms bigint, estimated_cost_usd double, allocated double",
    "agent_performance_metrics": "window_start timestamp(3), tenant_id string, agent_id string, success_rate double, "
    "avg_latency_ms double, total_traces bigint, total_tokens bigint, total_cost_usd double",
}
for name, columns in SINKS.items():
    table(name, columns, f"{out}/{name}", "csv")

env.execute_sql("""
create view priced as
select /*+ BROADCAST(prices) */ ts as event_ts, tenant_id, agent as agent_id, trace_id, records.`model`, provider,
    session_id, status, status = 'OK' and error_message is null as is_success, latency_ms, input_tokens,
    output_tokens, (input_tokens * p_in + output_tokens * p_out) / 1000 as cost_usd, tool_calls
from records left join prices on records.`model` = prices.`model` where status not in ('HEALTHCHECK', 'EVAL')
""")
env.execute_sql("""
create view finished as
select cast(`timestamp` as timestamp(3)) as event_ts, tenant_id, agent_id, trace_id, cast(null as string) as `model`,
    cast(null as string) as provider, session_id, action as status,
    action = 'completed' and error_message is null as is_success, latency_ms, tokens_input as input_tokens,
    tokens_output as output_tokens, cost_usd, tools_used
from events where action in ('completed', 'failed')
""")
KEYS = "event_ts, tenant_id, agent_id, trace_id, `model`, provider"
COLUMNS = f"{KEYS}, session_id, status, is_success, latency_ms, input_tokens, output_tokens, cost_usd"
env.execute_sql(f"create view runs as select {COLUMNS} from priced union all select {COLUMNS} from finished")

job = env.create_statement_set()
job.add_insert_sql("insert into agent_runs select * from runs")
job.add_insert_sql(f"""
insert into agent_tool_calls
select {KEYS}, name, ms, cost_usd, cost_usd / cardinality(tool_calls)
from priced cross join unnest(tool_calls) as t (name, ms)
union all
select {KEYS}, name, cast(null as bigint), cost_usd, cost_usd / cardinality(tools_used)
from finished cross join unnest(tools_used) as t (name)
""")
job.add_insert_sql("""
insert into agent_performance_metrics
select window_start, tenant_id, agent_id, avg(if(is_success, 1e0, 0e0)), avg(cast(latency_ms as double)), count(*),
    sum(input_tokens + output_tokens), sum(cost_usd)
from table(tumble(table runs, descriptor(event_ts), interval '5' minutes))
group by window_start, window_end, tenant_id, agent_id
""")
job.execute().wait()
