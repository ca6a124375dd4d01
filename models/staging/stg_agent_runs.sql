{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'append', 'lookup_keys': ['copy_key', 'trace_key'], 'uncompressed': ['trace_id', 'event_id']}
) }}

{% set text_fields = ['agent', 'trace_id', 'model', 'status', 'event_id', 'tenant_id', 'session_id', 'error_message'] %}
{% set count_fields = token_columns() + ['total_tokens'] %}
{% set other_fields = ['ts', 'latency_ms', 'cost_usd'] %}

with records as (
    {{ new_records(source('raw', 'agent_runs')) }}
),

parsed as (
    select
        *,
        {{ json_fields('payload', text_fields + count_fields + other_fields, ['tool_calls']) }} as doc
    from records
),

typed as (
    select
        *,
        {{ to_time('doc.ts') }} as event_ts,
        coalesce({{ to_text('doc.tenant_id') }}, 'default') as tenant_id,
        {{ to_text('doc.agent') }} as agent_id,
        {{ to_text('doc.event_id') }} as event_id,
        cast(null as string) as event_type,
        {{ to_text('doc.trace_id') }} as trace_id,
        {{ to_text('doc.session_id') }} as session_id,
        lower({{ to_text('doc.model') }}) as model,
        upper({{ to_text('doc.status') }}) as status,
        {{ to_text('doc.error_message') }} as error_message,
        {{ to_millis('doc.latency_ms') }} as latency_ms,
        {% for count in count_fields %}
            {{ to_count('doc.' ~ count) }} as given_{{ count }},
        {% endfor %}
        {{ setting('cache_tokens_are_additional') | lower }} as input_omits_cache,
        false as output_omits_reasoning,
        {{ to_dollars('doc.cost_usd') }} as reported_cost_usd,
        {{ tool_entries('doc.tool_calls') }} as tools
    from parsed
),

checked as (
    select
        *,
        {{ to_tool_calls('tools') }} as tool_calls,
        case
            {{ reject_bad_time('agent_runs', 'ts', 'event_ts') }}
            when agent_id is null then 'agent is missing'
            {{ reject_not_text(text_fields) }}
            {{ reject_bad_counts(count_fields) }}
            {{ reject_unreadable('latency_ms', 'latency_ms', 'millis') }}
            {{ reject_unreadable('cost_usd', 'reported_cost_usd', 'dollars') }}
            {{ reject_bad_tool_calls('tool_calls', 'tools') }}
        end as reject_reason
    from typed
)

select {{ staged_columns() }} from ({{ whole_usage('checked') }})
