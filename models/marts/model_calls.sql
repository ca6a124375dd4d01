{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_changes', 'key': ['window_start', 'run_id'],
        'publish': true, 'needs_stream': 'otlp', 'has_dimensions': true
    }
) }}

-- depends_on: {{ ref('int_changes') }}
with calls as (
    select
        *,
        {{ am_unnest_each('model_calls') }} as call
    from {{ ref('int_kept_traced_runs') }}
)

select
    call.event_ts,
    tenant_id,
    agent_id,
    run_id,
    trace_id,
    call.span_id,
    session_id,
    call.model,
    call.provider,
    call.error_type is not null as is_error,
    call.ms as latency_ms,
    call.input_tokens,
    call.output_tokens,
    call.cache_read_tokens,
    call.cache_write_tokens,
    call.cost_usd,
    call.cache_savings_usd,
    call.priced_as,
    window_start,
    event_date,
    call.reasoning_tokens,
    call.unpriced_reason,
    call.error_type,
    batch_id
{{ am_named_dimensions() }}
from calls
