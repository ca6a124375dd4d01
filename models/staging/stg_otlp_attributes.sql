{{ config(materialized='ephemeral') }}

{% set of_record = 'batch_id, record_id, loaded_at, file, line' %}
{% set of_resource = ['service', 'session', 'status'] + span_labels() %}
{% set of_span = span_conventions() | map(attribute='field') | unique | reject('in', ['service', 'unused']) | list %}

with records as (
    {{ new_records(source('raw', 'otlp')) }}
),

conventions as (
    {{ indexed_conventions(ref('stg_span_conventions')) }}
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
        {{ resources_of('doc') }} as resource_list
    from parsed
),

-- A record with no spans keeps one row, to carry its reason.
resources as (
    select
        {{ of_record }},
        case
            {{ reject_malformed('otlp', 'not ' ~ has_spans('resource_list'), 'resourceSpans has no spans') }}
        end as record_problem,
        {{ unnest_numbered(or_one_null('resource_list'), 'resource', 'resource_index') }}
    from exports
),

described as (
    select
        resources.*,
        {{ findings(known_attributes(attribute_texts('resource.resource.attributes')), "''", "''") }} as found
    from resources
    cross join conventions
),

scopes as (
    select
        {{ of_record }},
        record_problem,
        resource_index,
        {{ best_findings('found', of_resource) }} as origin,
        {{ unnest_numbered(or_one_null(scopes_of('resource')), 'scoped', 'scope_index') }}
    from described
),

spans as (
    select
        {{ of_record }},
        record_problem,
        (cast(resource_index as bigint) * 100000 + scope_index) * 10000000 as scope_place,
        origin as resource,
        {{ scope_name('scoped') }} as scope,
        {{ unnest_numbered(or_one_null('scoped.spans'), 'span', 'span_index') }}
    from scopes
    where {{ list_size('scoped.spans') }} > 0 or (record_problem is not null and resource_index + scope_index = 2)
),

listed as (
    select
        *,
        lower(coalesce(span.name, '')) as lower_name,
        lower(scope) as lower_scope,
        concat(
            {{ list_of([struct_of({'key': "'(name)'", 'text': 'span.name'})]) }},
            {{ attribute_texts('span.attributes') }},
            flatten({{ each(or_empty('span.events'), 'event', attribute_texts('event.attributes')) }})
        ) as attributes
    from spans
),

searched as (
    select
        *,
        {{ findings(known_attributes('attributes'), 'lower_name', 'lower_scope') }} as found
    from listed
    cross join conventions
),

named as (
    select
        *,
        {{ best_findings('found', of_span) }} as doc
    from searched
)

select
    {{ of_record }},
    scope_place + span_index as span_place,
    record_problem,
    scope,
    resource,
    span,
    doc,
    {{ suspect_keys('attributes', 'doc') }} as suspect_keys
from named
