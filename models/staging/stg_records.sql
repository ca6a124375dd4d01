{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'append', 'lookup_keys': ['copy_key', 'trace_key'], 'uncompressed': ['trace_id', 'event_id']}
) }}

with texts as (
    {{ field_texts('agent_runs', source('raw', 'agent_runs')) }}
    union all
    {{ field_texts('agent_traces', source('raw', 'agent_traces')) }}
),

-- Each field as given_<name>, of the kind that it is declared to be.
typed as (
    select
        *,
        {{ field_values() }}
    from texts
),

whole as (
    {{ whole_usage('typed') }}
),

renamed as (
    select
        *,
        coalesce(shape_problem, {{ unreadable_field() }}) as reject_reason,
        coalesce(given_tenant_id, 'default') as tenant_id,
        upper(given_status) as status,
        coalesce(given_error_message, given_error) as error_message,
        coalesce(
            given_latency_ms,
            given_latency_seconds,
            case when given_end_ts >= given_ts then {{ millis_between('given_ts', 'given_end_ts') }} end
        ) as latency_ms
    from whole
),

judged as (
    select
        *,
        case source
            when 'agent_traces' then status not in ('COMPLETED', 'FAILED')
            else {{ status_in('status', 'filtered_statuses') }}
        end or {{ is_pruned('given_ts') }} as is_filtered,
        error_message is null and coalesce(given_success, true) and case source
            when 'agent_traces' then status = 'COMPLETED'
            else status is null or {{ status_in('status', 'success_statuses') }}
        end as is_success
    from renamed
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
    lower(given_model) as model,
    status,
    is_success,
    error_message,
    case when not is_success then {{ record_error_type() }} end as error_type,
    latency_ms,
    {{ listed(token_columns()) }}
    given_cost_usd as reported_cost_usd,
    coalesce(given_cache_hit, false) as is_cache_hit,
    {{ to_tool_calls('given_tool_calls') }} as tool_calls,
    {% for label in label_columns() %}
        given_{{ label }} as {{ label }},
    {% endfor %}
    {{ record_keys() }},
    {{ sampled_keys() }} as suspect_keys
from judged
