{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'lookup_keys': ['trace_key']}) }}

{% set meanings = span_attributes() %}
{% set of_resource = {'service': ['service.name'], 'tenant': meanings.tenant, 'status': meanings.status} %}
{% set count_fields = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens'] %}
{% set resources = 'coalesce(doc.resourceSpans, doc.batches, doc.trace.resourceSpans)' %}
{% set resource = struct_of({'about': attribute_list('r.resource.attributes', of_resource), 'spans': spans_of('r')}) %}

with records as (
    {{ new_records(source('raw', 'otlp')) }}
),

parsed as (
    select
        *,
        {{ json_parse('payload', otlp_shape()) }} as doc
    from records
),

exports as (
    select
        *,
        {{ keep(each(resources, 'r', resource), 'r', list_size('r.spans') ~ ' > 0') }} as resources
    from parsed
),

-- A record with no spans keeps one row, to carry its reason.
resources as (
    select
        batch_id,
        record_id,
        loaded_at,
        file,
        line,
        case
            {{ reject_malformed('otlp', list_size(or_empty('resources')) ~ ' = 0', 'resourceSpans has no spans') }}
        end as record_problem,
        {{ unnest_numbered(or_one_null('resources'), 'resource', 'resource_index') }}
    from exports
),

described as (
    select
        *,
        {{ attribute_struct('resource.about', of_resource) }} as origin,
        {{ or_one_null('resource.spans') }} as span_list
    from resources
),

spans as (
    select
        batch_id,
        record_id,
        loaded_at,
        file,
        line,
        record_problem,
        resource_index,
        origin,
        {{ unnest_numbered('span_list', 'span', 'span_index') }}
    from described
),

narrowed as (
    select
        *,
        {{ attribute_list('span.attributes', meanings) }} as attributes
    from spans
),

named as (
    select
        *,
        {{ attribute_struct('attributes', meanings) }} as doc
    from narrowed
),

typed as (
    select
        *,
        {{ to_hex_id('span.traceId') }} as trace_id,
        {{ to_hex_id('span.spanId') }} as span_id,
        {{ to_hex_id('span.parentSpanId') }} as parent_span_id,
        {{ to_time('span.startTimeUnixNano') }} as started_at,
        {{ to_time('span.endTimeUnixNano') }} as ended_at,
        {{ to_count('doc.input_tokens') }} as input_tokens,
        {{ to_count('doc.output_tokens') }} as output_tokens,
        {{ to_count('doc.cache_read_tokens') }} as cache_read_tokens,
        {{ to_count('doc.cache_write_tokens') }} as cache_write_tokens,
        {{ to_dollars('doc.cost') }} as reported_cost_usd,
        case
            when lower(doc.operation) = 'invoke_agent' or lower(doc.span_kind) = 'agent' then 'agent'
            when lower(doc.operation) = 'execute_tool' or lower(doc.span_kind) = 'tool' then 'tool'
            when
                lower(doc.operation) in ('chat', 'text_completion', 'generate_content', 'embeddings')
                or lower(doc.span_kind) in ('llm', 'embedding')
                or coalesce(doc.request_type, doc.input_tokens, doc.output_tokens, doc.cost) is not null
                then 'model'
        end as kind
    from named
),

checked as (
    select
        *,
        case
            when record_problem is not null then record_problem
            when trace_id is null then 'traceId is missing'
            when span_id is null then 'spanId is missing'
            when {{ is_out_of_range('started_at') }} then 'startTimeUnixNano is not {{ expected("time") }}'
            -- Protobuf writes 0 for a time that is not set.
            {{ reject_unreadable('endTimeUnixNano', 'ended_at', 'time', "nullif(span.endTimeUnixNano, '0')") }}
            {{ reject_bad_counts(count_fields) }}
            {{ reject_unreadable('cost', 'reported_cost_usd', 'dollars') }}
        end as reject_reason
    from typed
)

select
    batch_id,
    record_id,
    cast(resource_index as bigint) * 100000000 + span_index as span_place,
    loaded_at,
    file,
    line,
    reject_reason,
    case when reject_reason is null then {{ lookup_key('trace_id') }} end as trace_key,
    trace_id,
    span_id,
    parent_span_id,
    kind,
    case kind
        when 'agent' then coalesce(doc.agent, {{ to_text('span.name') }}, 'unknown')
        when 'tool' then coalesce(doc.tool, {{ to_text('span.name') }}, 'unknown')
    end as name,
    coalesce(origin.service, 'unknown_service') as service,
    started_at,
    case when ended_at >= started_at then ended_at end as ended_at,
    coalesce(upper(span.status.code) in ('2', 'ERROR', 'STATUS_CODE_ERROR'), false)
    or doc.error_type is not null as is_error,
    coalesce({{ to_text('span.status.message') }}, doc.error_type) as error_message,
    doc.tenant as tenant_id,
    origin.tenant as resource_tenant_id,
    doc.session as session_id,
    upper(coalesce(doc.status, origin.status)) as status,
    lower(doc.model) as model,
    lower(doc.provider) as reported_provider,
    {{ count_fields | join(', ') }},
    reported_cost_usd
from checked
