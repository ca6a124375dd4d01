{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'append', 'lookup_keys': ['trace_key'],
        'uncompressed': ['trace_key', 'trace_id', 'span_id', 'parent_span_id', 'node', 'call_id', 'id_key', 'look_key']
    }
) }}

{% set parts = ['audio_input_tokens', 'cache_write_5m_tokens'] %}
{% set counts = am_token_columns() + ['total_tokens'] + parts %}
{% set is_sound = 'span_problem is null' %}
{% set columns = [
    'batch_id', 'record_id', 'span_place', 'loaded_at', 'file', 'line', 'reject_reason', 'is_placed', 'trace_id', 'span_id',
    'parent_span_id', 'kind', 'name', 'agent', 'graph_step', 'service', 'scope', 'session_id', 'status', 'model',
    'response_model', 'reported_provider', 'call_id', 'started_at', 'ended_at', 'is_error', 'fails_silently', 'error_type',
    'error_message', 'reported_cost_usd', 'suspect_keys'
] %}

with typed as (
    select
        *,
        {{ am_to_hex_id('span.traceId') }} as trace_id,
        {{ am_to_hex_id('span.spanId') }} as span_id,
        {{ am_to_hex_id('span.parentSpanId') }} as parent_span_id,
        {{ am_to_time('span.startTimeUnixNano') }} as started_at,
        {{ am_to_time('span.endTimeUnixNano') }} as given_end,
        {% for count in counts %}
            {{ am_to_count('doc.' ~ count) }} as read_{{ count }},
        {% endfor %}
        {{ am_to_dollars(
            'coalesce(doc.cost, cast(try_cast(doc.input_cost as double) + try_cast(doc.output_cost as double) as string))'
        ) }} as read_cost,
        coalesce({{ am_to_text('resource.service') }}, 'unknown_service') as service,
        lower({{ am_to_text('doc.response_model') }}) as response_model,
        lower(coalesce({{ am_to_text('doc.response_model') }}, {{ am_to_text('doc.model') }})) as model,
        lower({{ am_to_text('doc.provider') }}) as given_provider,
        {{ am_to_text('doc.call_id') }} as call_id,
        {{ am_to_text('coalesce(doc.status, resource.status)') }} as given_status,
        {{ am_to_text('doc.agent') }} as given_agent,
        {{ am_to_text('doc.agent_id') }} as given_agent_id,
        {% for label in am_span_labels() %}
            {{ am_to_label('doc.' ~ label) }} as own_{{ label }},
            {{ am_to_text('resource.' ~ label) }} as shared_{{ label }},
        {% endfor %}
        case
            when doc.kind <> 'other' then doc.kind
            when doc.kind is null and doc.agent is not null and {{ am_to_text('span.parentSpanId') }} is null
                then 'agent'
            when coalesce(doc.input_tokens, doc.output_tokens, doc.cost) is not null then 'model'
            when doc.kind = 'other' then 'step'
            when doc.model is not null and doc.provider is not null then 'model'
        end as kind,
        coalesce(upper(span.status.code) in ('2', 'ERROR', 'STATUS_CODE_ERROR'), false)
        or doc.failed is not null as has_error,
        coalesce({{ am_to_text('span.status.message') }}, doc.error_message) as given_message
    from {{ ref('stg_otlp_attributes') }}
),

checked as (
    select
        *,
        case
            when record_problem is not null then record_problem
            {{ am_reject_long_span_names() }}
            when trace_id is null then 'traceId is missing'
            when span_id is null then 'spanId is missing'
            when {{ am_is_out_of_range('started_at') }} then 'startTimeUnixNano is not {{ am_expected("time") }}'
            -- Protobuf writes 0 for a time that is not set.
            {{ am_reject_unreadable('endTimeUnixNano', 'given_end', 'time', "nullif(span.endTimeUnixNano, '0')") }}
        end as span_problem,
        case
            {% for count in counts %}
                {{ am_reject_unreadable(count, 'read_' ~ count, 'count') }}
            {% endfor %}
            {{ am_reject_unreadable('cost', 'read_cost', 'dollars') }}
        end as usage_problem,
        case when kind <> 'model' then {{ am_bare_name('coalesce(doc.title, trim(span.name))') }} end as bare_title,
        case
            when has_error
                then coalesce(
                    {{ am_type_name('doc.error_type') }},
                    {{ am_type_name('doc.exception') }},
                    {{ am_exception_in('given_message') }}
                )
        end as error_name
    from typed
),

titled as (
    select
        *,
        case
            when doc.title is null then {{ am_unless_prose('bare_title', words=3) }}
            else {{ am_unless_prose('bare_title', words=5) }}
        end as title,
        {{ am_unless_generic('given_agent') }} as agent
    from checked
),

-- A span whose usage is rejected keeps its place in the trace, so that its run's cost shows as incomplete.
reported as (
    select
        *,
        {% for count in counts if count not in parts + ['input_tokens', 'cache_write_tokens'] %}
            case when usage_problem is null then read_{{ count }} end as given_{{ count }},
        {% endfor %}
        case
            when usage_problem is null then read_input_tokens + coalesce(read_audio_input_tokens, 0)
        end as given_input_tokens,
        case
            when usage_problem is null
                then greatest(
                    read_cache_write_tokens,
                    read_cache_write_5m_tokens + read_cache_write_1h_tokens,
                    read_cache_write_5m_tokens
                )
        end as given_cache_write_tokens,
        coalesce(
            doc.input_omits_cache = 'yes',
            {{ am_setting('cache_tokens_are_additional') | lower }} and not {{ am_is_known_scope('scope') }}
        ) as input_omits_cache,
        doc.output_omits_reasoning is not null as output_omits_reasoning,
        has_error and not {{ am_is_control_flow('error_name') }} as is_error,
        case
            when kind = 'tool' then coalesce({{ am_to_text('doc.tool') }}, title, 'unknown')
            when kind = 'agent' and agent is not null then agent
            -- The conventions put the name in the span's, but some emitters put the model there.
            when kind = 'agent' and (span.name not like 'invoke_agent %' or lower(title) = lower(doc.model))
                then coalesce(
                    {{ am_unless_generic('given_agent_id') }},
                    case when span.name not like 'invoke_agent %' then {{ am_unless_generic('title') }} end
                )
            else {{ am_unless_generic('title') }}
        end as name
    from titled
),

named as (
    select
        batch_id,
        record_id,
        span_place,
        loaded_at,
        file,
        line,
        coalesce(span_problem, usage_problem) as reject_reason,
        {{ is_sound }} as is_placed,
        {{ am_if_name('trace_id', is_sound) }} as trace_id,
        {% for label in am_span_labels() %}
            {{ am_if_name('own_' ~ label, is_sound) }} as {{ label }},
            {{ am_if_name('shared_' ~ label, is_sound) }} as resource_{{ label }},
        {% endfor %}
        {{ am_only_if(is_sound, {
            'span_id': 'span_id',
            'parent_span_id': 'parent_span_id',
            'kind': 'kind',
            'name': 'name',
            'agent': 'agent',
            'graph_step': 'doc.graph_step',
            'service': 'service',
            'scope': 'scope',
            'session_id': am_to_text('coalesce(doc.session, doc.thread, resource.session)'),
            'status': 'case when ' ~ am_is_prose_status('given_status') ~ " then 'OTHER' else upper(given_status) end",
            'model': 'model',
            'response_model': 'response_model',
            'reported_provider': am_unless_framework('given_provider'),
            'call_id': 'call_id',
        }) }}
        started_at,
        case when given_end >= started_at then given_end end as ended_at,
        is_error,
        doc.fails_silently is not null as fails_silently,
        case
            when is_error
                then {{ am_error_type('error_name', "concat_ws(' ', 'code ' || doc.http_status, given_message)") }}
        end as error_type,
        case when is_error then {{ am_error_text('coalesce(given_message, doc.error_type)') }} end as error_message,
        {{ am_listed(am_token_columns()) }}
        case when usage_problem is null then read_cost end as reported_cost_usd,
        suspect_keys
    from ({{ am_whole_usage('reported') }})
),

spans as (
    {{ am_with_kept(
        'named', source('raw', 'kept_spans'), again=['trace_key', 'node', 'twin_period', 'id_key', 'look_key']
    ) }}
)

select
    {{ am_listed(columns + am_span_labels() + am_token_columns()) }}
    {{ am_listed(am_span_labels(), 'resource_') }}
    case when is_placed then {{ am_lookup_key('trace_id') }} end as trace_key,
    {{ am_stable_number("trace_id || '/' || span_id") }} as node,
    {{ am_twin_keys() }}
from spans
