{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_changes', 'key': ['window_start', 'run_id'],
        'uncompressed': ['trace_id', 'event_id']
    }
) }}

{% set columns %}
    run_id, parent_run_id, source, event_ts, tenant_id, agent_id, event_id, trace_id, session_id, model, provider, status,
    is_success, error_type, error_message, latency_ms, {{ am_listed(am_token_columns() + am_label_columns()) }} tool_calls,
    cost_usd, cache_savings_usd, priced_as, unpriced_reason, window_start, event_date, loaded_at
{% endset %}

-- New records, and earlier ones that are judged again.
with records as (
    {{ am_new_rows(ref('stg_records')) }}
    union all
    select * from {{ am_searchable(ref('stg_records')) }}
    where
        batch_id <= {{ am_done_batch() }}
        and record_id in (select run_id from ({{ am_new_rows(ref('int_changes')) }}))
),

duplicates as (
    select record_id from {{ am_searchable(ref('int_duplicates')) }}
    union all
    select run_id as record_id from ({{ am_new_rows(ref('int_cross_stream_duplicates')) }})
),

kept as (
    select
        *,
        -- A record that names a model, and no tools, is of one call.
        not is_success and model is not null and {{ am_list_size('tool_calls') }} = 0 as failed_unbilled
    from records
    where reject_reason is null and not is_filtered and record_id not in (select record_id from duplicates)
),

priced as (
    select
        *,
        record_id as run_id,
        cast(null as bigint) as parent_run_id,
        {{ am_window_start('event_ts') }} as window_start,
        {{ am_reporting_date('event_ts') }} as event_date
    from ({{ am_priced('kept') }})
)

select
    {{ am_last_batch() }} as batch_id,
    {{ columns }}
from priced
union all
select
    batch_id,
    {{ columns }}
from {{ ref('int_kept_traced_runs') }}
