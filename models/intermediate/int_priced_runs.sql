{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'revise', 'changes': 'int_changes', 'key': ['window_start', 'run_id'],
        'uncompressed': ['trace_id', 'event_id']
    }
) }}

{% set columns %}
    run_id, parent_run_id, source, event_ts, tenant_id, agent_id, event_id, trace_id, session_id, model, provider, status,
    is_success, error_type, error_message, latency_ms, {{ token_columns() | join(', ') }}, tool_calls,
    cost_usd, cache_savings_usd, priced_as, unpriced_reason, window_start, event_date, loaded_at
{% endset %}

with kept as (
    select
        *,
        -- A record that names a model, and no tools, is of one call.
        not is_success and model is not null and {{ list_size('tool_calls') }} = 0 as failed_unbilled
    from {{ ref('int_record_outcomes') }}
    where
        outcome = 'kept'
        and (batch_id > {{ done_batch() }} or record_id in (select run_id from ({{ new_rows(ref('int_changes')) }})))
),

priced as (
    select
        *,
        record_id as run_id,
        cast(null as bigint) as parent_run_id,
        case
            when not is_success
                then {{ error_type(exception_in('error_message'), "concat_ws(' ', status, error_message)") }}
        end as error_type,
        {{ window_start('event_ts') }} as window_start,
        {{ reporting_date('event_ts') }} as event_date
    from ({{ priced('kept') }})
)

select
    {{ last_batch() }} as batch_id,
    {{ columns }}
from priced
union all
select
    batch_id,
    {{ columns }}
from {{ ref('int_kept_traced_runs') }}
