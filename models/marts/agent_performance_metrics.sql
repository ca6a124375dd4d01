{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start'], 'publish': true, 'core': true}
) }}

with windows as (
    {{ new_rows(ref('int_windows')) }}
),

metrics as (
    select
        window_start,
        tenant_id,
        agent_id,
        {{ run_metrics() }}
    from {{ ref('agent_runs') }}
    where window_start in (select window_start from windows)
    group by window_start, tenant_id, agent_id
),

named as (
    {{ with_agent_name('metrics') }}
)

select
    named.window_start,
    {{ window_end('named.window_start') }} as window_end,
    named.tenant_id,
    named.agent_id,
    named.agent_name,
    named.success_rate,
    named.avg_latency_ms,
    named.p50_latency_ms,
    named.p95_latency_ms,
    named.p99_latency_ms,
    named.total_traces,
    named.total_tokens,
    named.total_cost_usd,
    named.error_rate,
    named.unpriced_traces,
    windows.is_closed,
    named.failed_traces
from named
inner join windows on named.window_start = windows.window_start
