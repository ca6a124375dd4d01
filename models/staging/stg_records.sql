{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'append', 'lookup_keys': ['copy_key', 'trace_key'],
        'uncompressed': ['trace_id', 'event_id', 'copy_key', 'trace_key']
    }
) }}

with texts as (
    {{ am_field_texts('agent_runs', source('raw', 'agent_runs')) }}
    union all
    {{ am_field_texts('agent_traces', source('raw', 'agent_traces')) }}
),

-- Each field as given_<name>, of the kind that it is declared to be.
typed as (
    select
        *,
        {{ am_field_values() }}
    from texts
),

checked as (
    select
        source,
        batch_id,
        record_id,
        loaded_at,
        file,
        line,
        {{ am_listed(am_value_columns()) }}
        input_omits_cache,
        output_omits_reasoning,
        coalesce(shape_problem, {{ am_unreadable_field() }}) as reject_reason,
        coalesce(given_tenant_id, 'default') as tenant_id,
        upper(given_status) as status,
        lower(given_model) as model,
        lower({{ am_cut_name(am_to_label('given_provider')) }}) as reported_provider,
        coalesce(given_error_message, given_error) as error_message,
        case
            when {{ am_is_tracing() }} then {{ am_each('tool_calls_text', 'entry', am_json_at('entry', "'$.error'")) }}
        end as tool_errors,
        {{ am_sampled_keys() }} as suspect_keys
    from typed
),

judged as (
    select
        *,
        case source
            when 'agent_traces' then status not in ('COMPLETED', 'FAILED')
            else {{ am_status_in('status', 'filtered_statuses') }}
        end or {{ am_is_pruned('given_ts') }} as is_filtered,
        error_message is null and coalesce(given_success, true) and case source
            when 'agent_traces' then status = 'COMPLETED'
            else status is null or {{ am_status_in('status', 'success_statuses') }}
        end as is_success
    from ({{ am_whole_usage('checked') }})
)

select
    source,
    batch_id,
    record_id,
    loaded_at,
    file,
    line,
    reject_reason,
    is_filtered,
    given_ts as event_ts,
    tenant_id,
    given_agent as agent_id,
    given_event_id as event_id,
    given_event_type as event_type,
    given_trace_id as trace_id,
    given_session_id as session_id,
    model,
    reported_provider,
    {{ am_price_key('model', 'reported_provider', 'given_service_tier') }} as price_key,
    status,
    is_success,
    error_message,
    case when not is_success then {{ am_record_error_type() }} end as error_type,
    {{ am_record_latency() }} as latency_ms,
    {{ am_listed(am_token_columns()) }}
    given_cost_usd as reported_cost_usd,
    coalesce(given_cache_hit, false) as is_cache_hit,
    given_tool_calls as tool_calls,
    tool_errors,
    {% for label in am_label_columns() %}
        given_{{ label }} as {{ label }},
    {% endfor %}
    {{ am_record_keys() }},
    suspect_keys
from judged
