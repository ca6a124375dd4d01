{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'revise', 'changes': 'int_withdrawn_runs', 'key': ['window_start', 'run_id'],
        'uncompressed': ['trace_id']
    }
) }}

-- depends_on: {{ ref('int_withdrawn_runs') }}
{% set columns %}
    batch_id, run_id, source, event_ts, tenant_id, agent_id, trace_id, session_id, model, provider, status, is_success,
    error_message, latency_ms, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, tool_calls,
    cost_usd, cache_savings_usd, priced_as, is_unpriced, window_start, event_date, loaded_at
{% endset %}

with kept as (
    select * from {{ ref('int_record_outcomes') }}
    where outcome = 'kept'
),

priced as (
    select
        *,
        record_id as run_id,
        cost_usd is null as is_unpriced,
        {{ window_start('event_ts') }} as window_start,
        {{ reporting_date('event_ts') }} as event_date
    from ({{ priced('kept') }})
)

select {{ columns }} from priced
union all
select {{ columns }} from {{ ref('int_otlp_runs') }}
where batch_id > {{ done_batch() }} and outcome = 'kept'
