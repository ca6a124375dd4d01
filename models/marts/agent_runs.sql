{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'view', 'changes': 'int_changes', 'key': ['window_start', 'run_id'],
        'publish': true, 'core': true, 'has_dimensions': true
    }
) }}

-- depends_on: {{ ref('int_changes') }}
select
    run_id,
    source,
    event_ts,
    tenant_id,
    agent_id,
    trace_id,
    session_id,
    model,
    provider,
    status,
    is_success,
    error_message,
    latency_ms,
    input_tokens,
    output_tokens,
    {{ am_list_size('tool_calls') }} as tool_call_count,
    cost_usd,
    priced_as,
    unpriced_reason is not null as is_unpriced,
    cache_read_tokens,
    cache_write_tokens,
    cache_savings_usd,
    window_start,
    event_date,
    loaded_at,
    reasoning_tokens,
    unpriced_reason,
    error_type,
    event_id,
    parent_run_id,
    cache_write_1h_tokens,
    price_source,
    list_cost_usd,
    batch_id
    {{ am_named_labels() }}
from {{ ref('int_priced_runs') }}
