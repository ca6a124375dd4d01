{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'append', 'lookup_keys': ['copy_key', 'trace_key'],
        'uncompressed': ['trace_id', 'event_id', 'copy_key', 'trace_key']
    }
) }}

{% set is_sound = 'reject_reason is null' %}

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
        {{ am_is_prose_status('given_status') }} as is_prose,
        coalesce(given_error_message, given_error, case when is_prose then given_status end) as error_text,
        case
            when {{ am_is_tracing() }} then {{ am_each('tool_calls_text', 'entry', am_json_at('entry', "'$.error'")) }}
        end as tool_errors,
        {{ am_sampled_keys() }} as suspect_keys
    from typed
),

named as (
    select
        source,
        batch_id,
        record_id,
        loaded_at,
        file,
        line,
        reject_reason,
        given_ts as event_ts,
        coalesce({{ am_if_name('given_tenant_id', is_sound) }}, 'default') as tenant_id,
        {% for label in am_label_columns() %}
            {{ am_if_name('given_' ~ label, is_sound) }} as {{ label }},
        {% endfor %}
        {{ am_only_if(is_sound, {
            'agent_id': 'given_agent',
            'event_id': 'given_event_id',
            'event_type': 'given_event_type',
            'trace_id': 'given_trace_id',
            'session_id': 'given_session_id',
            'model': 'lower(given_model)',
            'reported_provider': 'lower(' ~ am_cut_name(am_to_label('given_provider')) ~ ')',
            'status': "case when is_prose then 'OTHER' else upper(given_status) end",
            'tool_calls': 'given_tool_calls',
            'suspect_keys': 'suspect_keys',
        }) }}
        given_success as says_success,
        given_error_type as error_type,
        error_text,
        {{ am_stable_number('error_text') }} as error_key,
        tool_errors,
        {{ am_record_latency() }} as latency_ms,
        {{ am_listed(am_token_columns()) }}
        given_cost_usd as reported_cost_usd,
        coalesce(given_cache_hit, false) as is_cache_hit
    from ({{ am_whole_usage('checked') }})
),

records as (
    {{ am_with_kept(
        'named', source('raw', 'kept_records'), again=['is_filtered', 'is_success', 'price_key', 'copy_key', 'trace_key']
    ) }}
),

judged as (
    select
        *,
        case source
            when 'agent_traces' then status not in ('COMPLETED', 'FAILED')
            else {{ am_status_in('status', 'filtered_statuses') }}
        end or {{ am_is_pruned('event_ts') }} as is_filtered,
        error_key is null and coalesce(says_success, true) and case source
            when 'agent_traces' then status = 'COMPLETED'
            else status is null or {{ am_status_in('status', 'success_statuses') }}
        end as is_success
    from records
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
    event_ts,
    tenant_id,
    agent_id,
    event_id,
    event_type,
    trace_id,
    session_id,
    model,
    reported_provider,
    {{ am_price_key('model', 'reported_provider', 'service_tier') }} as price_key,
    status,
    says_success,
    is_success,
    error_key,
    {{ am_error_text('error_text') }} as error_message,
    case when not is_success and {{ is_sound }} then {{ am_record_error_type() }} end as error_type,
    latency_ms,
    {{ am_listed(am_token_columns() + am_label_columns()) }}
    reported_cost_usd,
    is_cache_hit,
    tool_calls,
    tool_errors,
    {{ am_record_keys() }},
    suspect_keys
from judged
