{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_changes', 'key': ['window_start', 'run_id'],
        'publish': true, 'needs_stream': 'otlp', 'has_dimensions': true
    }
) }}

-- depends_on: {{ ref('int_changes') }}
with runs as (
    select
        *,
        {{ am_unnest_each('model_calls') }} as call
    from {{ ref('int_kept_traced_runs') }}
),

calls as (
    select
        call.*,
        call.error_type is not null as failed_unbilled,
        false as is_cache_hit,
        tenant_id,
        agent_id,
        run_id,
        trace_id,
        session_id,
        window_start,
        event_date
    {% for name in am_dimensions() %}, dim_{{ name }}{% endfor %}
    from runs
)

select
    event_ts,
    tenant_id,
    agent_id,
    run_id,
    trace_id,
    span_id,
    session_id,
    model,
    provider,
    error_type is not null as is_error,
    ms as latency_ms,
    input_tokens,
    output_tokens,
    cache_read_tokens,
    cache_write_tokens,
    cost_usd,
    cache_savings_usd,
    priced_as,
    window_start,
    event_date,
    reasoning_tokens,
    unpriced_reason,
    error_type,
    service_tier,
    cache_write_1h_tokens,
    price_source,
    list_cost_usd,
    {{ am_last_batch() }} as batch_id
{{ am_named_dimensions() }}
from ({{ am_priced('calls', 'is_one_call') }})
