{# Every dbt var, with its default. Models read them through this macro alone. #}
{% macro setting(name) -%}
    {%- set defaults = {
        'filtered_statuses': ['HEALTHCHECK', 'EVAL'],
        'success_statuses': ['OK', 'SUCCESS', 'COMPLETED'],
        'window_minutes': 5,
        'watermark_seconds': 30,
        'reporting_timezone': 'UTC',
        'publish_error_messages': false,
        'cache_tokens_are_additional': false,
        'otlp_tenant_attribute': 'tenant.id',
        'otlp_status_attribute': 'run.status',
    } -%}
    {%- set default, value = defaults[name], var(name, defaults[name]) -%}
    {%- set least = 1 if name == 'window_minutes' else 0 -%}
    {%- if default is boolean -%}
        {%- set valid, expected = value is boolean, 'true or false' -%}
    {%- elif default is integer -%}
        {%- set valid, expected = value is integer and value >= least, 'a whole number, at least ' ~ least -%}
    {%- elif default is string -%}
        {%- set valid, expected = value is string, 'text' -%}
    {%- else -%}
        {%- set valid = value is sequence and value is not string and value is not mapping -%}
        {%- set expected = 'a list, such as ' ~ tojson(default) -%}
    {%- endif -%}
    {%- if not valid -%}
        {{ exceptions.raise_compiler_error('The var ' ~ name ~ ' must be ' ~ expected ~ ', not ' ~ tojson(value)) }}
    {%- endif -%}
    {{ return(value) }}
{%- endmacro %}


{# Whether `status` is in the list that the var `name` holds. False for a null status. #}
{% macro status_in(status, name) -%}
    (
        {%- for value in setting(name) -%}
            {{ status }} is not distinct from {{ text_literal(value | trim | upper) }} or
        {% endfor -%}
        false
    )
{%- endmacro %}
