{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

select
    event_ts,
    window_start,
    event_date,
    tenant_id,
    agent_id,
    provider,
    model,
    is_success,
    latency_ms,
    input_tokens,
    output_tokens,
    cache_read_tokens,
    cache_write_tokens,
    cost_usd,
    cache_savings_usd,
    is_unpriced
from {{ ref('agent_runs') }}
