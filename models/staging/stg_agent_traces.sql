{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'append', 'lookup_keys': ['copy_key', 'trace_key'], 'uncompressed': ['trace_id', 'event_id']}
) }}

{% set text_fields = [
    'tenant_id', 'agent_id', 'action', 'event_id', 'event_type', 'trace_id', 'session_id', 'error_message'
] %}
{% set other_fields = ['timestamp', 'latency_ms', 'tokens_input', 'tokens_output', 'cost_usd'] %}

with records as (
    {{ new_records(source('raw', 'agent_traces')) }}
),

parsed as (
    select
        *,
        {{ json_fields('payload', text_fields + other_fields, ['tools_used']) }} as doc
    from records
),

typed as (
    select
        *,
        {{ to_time('doc.timestamp') }} as event_ts,
        {{ to_text('doc.tenant_id') }} as tenant_id,
        {{ to_text('doc.agent_id') }} as agent_id,
        {{ to_text('doc.event_id') }} as event_id,
        {{ to_text('doc.event_type') }} as event_type,
        {{ to_text('doc.trace_id') }} as trace_id,
        {{ to_text('doc.session_id') }} as session_id,
        cast(null as string) as model,
        upper({{ to_text('doc.action') }}) as status,
        {{ to_text('doc.error_message') }} as error_message,
        {{ to_millis('doc.latency_ms') }} as latency_ms,
        {{ to_count('doc.tokens_input') }} as given_input_tokens,
        {{ to_count('doc.tokens_output') }} as given_output_tokens,
        {% for count in ['cache_read_tokens', 'cache_write_tokens', 'reasoning_tokens', 'total_tokens'] %}
            cast(null as bigint) as given_{{ count }},
        {% endfor %}
        false as input_omits_cache,
        false as output_omits_reasoning,
        {{ to_dollars('doc.cost_usd') }} as reported_cost_usd,
        {{ tool_entries('doc.tools_used') }} as tools
    from parsed
),

checked as (
    select
        *,
        {{ to_tool_calls('tools') }} as tool_calls,
        case
            {{ reject_bad_time('agent_traces', 'timestamp', 'event_ts') }}
            when tenant_id is null then 'tenant_id is missing'
            when agent_id is null then 'agent_id is missing'
            when status is null then 'action is missing'
            {{ reject_not_text(text_fields) }}
            {{ reject_unreadable('tokens_input', 'given_input_tokens', 'count') }}
            {{ reject_unreadable('tokens_output', 'given_output_tokens', 'count') }}
            {{ reject_unreadable('latency_ms', 'latency_ms', 'millis') }}
            {{ reject_unreadable('cost_usd', 'reported_cost_usd', 'dollars') }}
            {{ reject_bad_tool_calls('tools_used', 'tools') }}
        end as reject_reason
    from typed
)

select {{ staged_columns() }} from ({{ whole_usage('checked') }})
