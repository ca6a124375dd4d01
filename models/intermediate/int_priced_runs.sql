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
    cost_usd, list_cost_usd, cache_savings_usd, priced_as, price_source, unpriced_reason, window_start, event_date, loaded_at
{% endset %}

with records as (
    {{ am_new_or_rejudged_rows(ref('stg_records'), 'record_id') }}
),

duplicates as (
    select record_id from {{ am_searchable(ref('int_duplicates')) }}
    union all
    select run_id as record_id from {{ am_searchable(ref('int_cross_stream_duplicates')) }}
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
),

-- A traced run costs what its calls do, and is listed under the model of the largest.
calls as (
    select
        run_id,
        max({{ am_struct_of({
            'is_named': 'model is not null', 'size': 'coalesce(input_tokens, 0) + coalesce(output_tokens, 0)',
            'model': 'model', 'provider': 'provider', 'priced_as': 'priced_as', 'price_source': 'price_source'
        }) }}) as largest,
        {{ am_call_totals() }}
    from ({{ am_new_rows(ref('model_calls')) }})
    group by run_id
),

traced as (
    select
        runs.*,
        calls.largest.model,
        calls.largest.provider,
        calls.largest.priced_as,
        calls.largest.price_source,
        {{ am_listed(am_token_columns() + ['cache_savings_usd'], 'calls.') }}
        {% for cost in ['cost_usd', 'list_cost_usd'] %}
            case
                when calls.run_id is not null then calls.{{ cost }}
                when runs.is_free_without_calls then {{ am_no_dollars() }}
            end as {{ cost }},
        {% endfor %}
        case
            when calls.run_id is not null then calls.unpriced_reason
            when not runs.is_free_without_calls then 'no_usage'
        end as unpriced_reason
    from {{ ref('int_kept_traced_runs') }} as runs
    left join calls on runs.run_id = calls.run_id
)

{% for runs in ['priced', 'traced'] %}
    select
        {{ am_last_batch() }} as batch_id,
        {{ columns }}
    from {{ runs }}
    {{ 'union all' if not loop.last }}
{% endfor %}
