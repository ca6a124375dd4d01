{{ config(materialized='ephemeral') }}

{% set of_record = 'batch_id, record_id, loaded_at, file, line' %}
{% set of_resource = ['service', 'session', 'status'] + am_span_labels() %}
{% set of_span = am_span_conventions() | map(attribute='field') | unique | reject('in', ['service', 'unused']) | list %}

with records as (
    {{ am_new_records(source('raw', 'otlp')) }}
),

conventions as (
    {{ am_indexed_conventions(ref('stg_span_conventions')) }}
),

parsed as (
    select
        *,
        {{ am_json_parse('payload', am_otlp_shape()) }} as doc
    from records
),

exports as (
    select
        *,
        {{ am_resources_of('doc') }} as resource_list
    from parsed
),

-- A record with no spans keeps one row, to carry its reason.
resources as (
    select
        {{ of_record }},
        case
            {{ am_reject_malformed('otlp', 'not ' ~ am_has_spans('resource_list'), 'resourceSpans has no spans') }}
        end as record_problem,
        {{ am_unnest_or_null('resource_list', 'resource', 'resource_index') }}
    from exports
),

described as (
    select
        resources.*,
        {{ am_findings(am_known_attributes(am_attribute_texts('resource.resource.attributes')), "''", "''") }} as found
    from resources
    cross join conventions
),

scopes as (
    select
        {{ of_record }},
        record_problem,
        resource_index,
        {{ am_best_findings('found', am_each('found', 'f', 'f.field'), of_resource, am_cut_name) }} as origin,
        {{ am_unnest_or_null(am_scopes_of('resource'), 'scoped', 'scope_index') }}
    from described
),

spans as (
    select
        {{ of_record }},
        record_problem,
        (cast(resource_index as bigint) * 100000 + scope_index) * 10000000 as scope_place,
        origin as resource,
        {{ am_cut_name(am_scope_name('scoped')) }} as scope,
        {{ am_unnest_or_null('scoped.spans', 'span', 'span_index') }}
    from scopes
    where {{ am_list_size('scoped.spans') }} > 0 or (record_problem is not null and resource_index + scope_index = 2)
),

listed as (
    select
        *,
        lower(coalesce(span.name, '')) as lower_name,
        lower(scope) as lower_scope,
        concat(
            {{ am_list_of([am_struct_of({'key': "'(name)'", 'text': 'span.name'})]) }},
            {{ am_attribute_texts('span.attributes') }},
            flatten({{ am_each(am_as_part('span.events'), 'event', am_attribute_texts('event.attributes')) }})
        ) as attributes
    from spans
),

searched as (
    select
        *,
        {{ am_findings(am_known_attributes('attributes'), 'lower_name', 'lower_scope') }} as found
    from listed
    cross join conventions
),

named as (
    select
        *,
        {{ am_best_findings('found', 'fields', of_span) }} as doc
    from (
        select
            *,
            {{ am_each('found', 'f', 'f.field') }} as fields
        from searched
    )
)

select
    {{ of_record }},
    scope_place + span_index as span_place,
    record_problem,
    scope,
    resource,
    span,
    doc,
    {{ am_suspect_keys('attributes', 'doc') }} as suspect_keys
from named
