{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'revise', 'changes': 'int_withdrawn_runs', 'key': ['window_start', 'run_id'],
        'publish': true, 'needs_stream': 'otlp'
    }
) }}

-- depends_on: {{ ref('int_withdrawn_runs') }}
select
    calls.event_ts,
    runs.tenant_id,
    runs.agent_id,
    calls.run_id,
    calls.trace_id,
    calls.span_id,
    runs.session_id,
    calls.model,
    coalesce(calls.provider, calls.reported_provider) as provider,
    calls.is_error,
    {{ millis_between('calls.started_at', 'calls.ended_at') }} as latency_ms,
    calls.input_tokens,
    calls.output_tokens,
    calls.cache_read_tokens,
    calls.cache_write_tokens,
    calls.cost_usd,
    calls.cache_savings_usd,
    calls.priced_as,
    runs.window_start,
    runs.event_date,
    runs.batch_id
from {{ ref('int_otlp_calls') }} as calls
inner join {{ ref('int_otlp_runs') }} as runs on calls.run_id = runs.run_id
where runs.batch_id > {{ done_batch() }} and runs.outcome = 'kept'
