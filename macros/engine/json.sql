{# JSON and lists: what differs between engines. #}

{# A struct of the named fields as text, and of `arrays` as lists of JSON. Null if `json` is not valid. #}
{% macro json_fields(json, fields, arrays=[]) -%}
    {{ return(adapter.dispatch('json_fields')(json, fields, arrays)) }}
{%- endmacro %}
{% macro duckdb__json_fields(json, fields, arrays) -%}
    {%- set shape = {} -%}
    {%- for field in fields %}{% do shape.update({field: 'VARCHAR'}) %}{% endfor -%}
    {%- for field in arrays %}{% do shape.update({field: ['JSON']}) %}{% endfor -%}
    try(from_json({{ json }}, '{{ tojson(shape) }}'))
{%- endmacro %}


{% macro json_text(json, path) %}{{ return(adapter.dispatch('json_text')(json, path)) }}{% endmacro %}
{% macro duckdb__json_text(json, path) %}json_extract_string({{ json }}, '{{ path }}'){% endmacro %}


{% macro json_is_string(json, path) %}{{ return(adapter.dispatch('json_is_string')(json, path)) }}{% endmacro %}
{% macro duckdb__json_is_string(json, path) %}json_type({{ json }}, '{{ path }}') = 'VARCHAR'{% endmacro %}


{# `expression` for each element of a list, which it knows as `name`. #}
{% macro each(list, name, expression) %}{{ return(adapter.dispatch('each')(list, name, expression)) }}{% endmacro %}
{% macro duckdb__each(list, name, expression) -%}
    list_transform({{ list }}, lambda {{ name }}: {{ expression }})
{%- endmacro %}


{% macro struct_of(fields) %}{{ return(adapter.dispatch('struct_of')(fields)) }}{% endmacro %}
{% macro duckdb__struct_of(fields) -%}
    struct_pack({% for name, value in fields.items() %}"{{ name }}" := {{ value }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}


{% macro list_size(list) %}{{ return(adapter.dispatch('list_size')(list)) }}{% endmacro %}
{% macro duckdb__list_size(list) %}len({{ list }}){% endmacro %}


{% macro list_least(list) %}{{ return(adapter.dispatch('list_least')(list)) }}{% endmacro %}
{% macro duckdb__list_least(list) %}list_aggregate({{ list }}, 'min'){% endmacro %}


{% macro or_empty(list) %}{{ return(adapter.dispatch('or_empty')(list)) }}{% endmacro %}
{% macro duckdb__or_empty(list) %}coalesce({{ list }}, []){% endmacro %}


{# Select-list items that give one row for each element, with its position from 1. #}
{% macro unnest_numbered(list, element, position) -%}
    {{ return(adapter.dispatch('unnest_numbered')(list, element, position)) }}
{%- endmacro %}
{% macro duckdb__unnest_numbered(list, element, position) -%}
    unnest({{ list }}) as {{ element }}, generate_subscripts({{ list }}, 1) as {{ position }}
{%- endmacro %}
