{{ config(materialized='ephemeral') }}

{% set of_resource = ['service', 'tenant', 'session', 'status'] %}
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
        {{ span_groups('doc') }} as span_groups
    from parsed
),

-- A record with no spans keeps one row, to carry its reason.
span_groups as (
    select
        batch_id,
        record_id,
        loaded_at,
        file,
        line,
        case
            {{ reject_malformed('otlp', list_size(or_empty('span_groups')) ~ ' = 0', 'resourceSpans has no spans') }}
        end as record_problem,
        {{ unnest_numbered(or_one_null('span_groups'), 'span_group', 'group_index') }}
    from exports
),

resources as (
    select
        span_groups.*,
        span_group.scope,
        {{ findings(attribute_texts('span_group.resource'), "''", "''") }} as found
    from span_groups
    cross join conventions
),

spans as (
    select
        batch_id,
        record_id,
        loaded_at,
        file,
        line,
        record_problem,
        group_index,
        scope,
        {{ best_findings('found', of_resource) }} as resource,
        {{ unnest_numbered(or_one_null('span_group.spans'), 'span', 'span_index') }}
    from resources
),

listed as (
    select
        *,
        lower(coalesce(span.name, '')) as lower_name,
        lower(scope) as lower_scope,
        concat(
            {{ list_of([struct_of({'key': "'name'", 'text': 'span.name'})]) }},
            {{ attribute_texts('span.attributes') }},
            flatten({{ each(or_empty('span.events'), 'event', attribute_texts('event.attributes')) }})
        ) as attributes
    from spans
),

searched as (
    select
        listed.*,
        {{ findings('attributes', 'lower_name', 'lower_scope') }} as found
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
    batch_id,
    record_id,
    cast(group_index as bigint) * 100000000 + span_index as span_place,
    loaded_at,
    file,
    line,
    record_problem,
    scope,
    resource,
    span,
    doc,
    {{ unread_keys('attributes', 'doc') }} as unread_keys
from named
