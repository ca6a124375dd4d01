{# JSON and lists: what differs between engines. #}

{# JavaScript writes half a surrogate pair when it cuts a prompt inside an emoji. That must not cost the record. #}
{% macro am_parseable(json) %}{{ return(adapter.dispatch('am_parseable')(json)) }}{% endmacro %}
{% macro default__am_parseable(json) %}{{ json }}{% endmacro %}
{% macro duckdb__am_parseable(json) -%}
    case
        when contains({{ json }}, '\u')
            then regexp_replace({{ json }}, '(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w', '\1', 'gi')
        else {{ json }}
    end
{%- endmacro %}


{# `json` as a struct of `shape`, whose leaves are 'text'; an object there is its JSON. Null if it is not valid. #}
{% macro am_json_parse(json, shape) %}{{ return(adapter.dispatch('am_json_parse')(json, shape)) }}{% endmacro %}
{% macro duckdb__am_json_parse(json, shape) -%}
    {#- One failure makes `try` redo its 2,048 rows one by one, so the usual bad lines are kept from it. -#}
    try(from_json(
        case when ends_with({{ json }}, '}') or json_valid({{ json }}) then {{ json }} end,
        '{{ tojson(shape) | replace('"text"', '"VARCHAR"') }}'
    ))
{%- endmacro %}


{% macro am_json_text(json, path) %}{{ return(adapter.dispatch('am_json_text')(json, path)) }}{% endmacro %}
{% macro duckdb__am_json_text(json, path) %}json_extract_string({{ json }}, '{{ path }}'){% endmacro %}


{% macro am_json_path(keys) %}{{ return(adapter.dispatch('am_json_path')(keys)) }}{% endmacro %}
{% macro duckdb__am_json_path(keys) %}${% for key in keys %}{{ '[' ~ key ~ ']' if key.isdigit() else '."' ~ key ~ '"' }}{% endfor %}{% endmacro %}


{# The text at `path`, an expression, in what may not be JSON at all. #}
{% macro am_json_at(text, path) %}{{ return(adapter.dispatch('am_json_at')(text, path)) }}{% endmacro %}
{% macro duckdb__am_json_at(text, path) -%}
    case when json_valid({{ text }}) then json_extract_string({{ text }}, {{ path }}) end
{%- endmacro %}


{% macro am_json_is_string(json, path) %}{{ return(adapter.dispatch('am_json_is_string')(json, path)) }}{% endmacro %}
{% macro duckdb__am_json_is_string(json, path) %}json_type({{ json }}, {{ am_text_literal(path) }}) is not distinct from 'VARCHAR'{% endmacro %}


{# `expression` for each element of a list, which it knows as `name`. #}
{% macro am_each(list, name, expression) %}{{ return(adapter.dispatch('am_each')(list, name, expression)) }}{% endmacro %}
{% macro duckdb__am_each(list, name, expression) -%}
    list_transform({{ list }}, lambda {{ name }}: {{ expression }})
{%- endmacro %}


{% macro am_struct_of(fields) %}{{ return(adapter.dispatch('am_struct_of')(fields)) }}{% endmacro %}
{% macro duckdb__am_struct_of(fields) -%}
    struct_pack({% for name, value in fields.items() %}"{{ name }}" := {{ value }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}


{% macro am_struct_from(columns) %}{{ am_struct_of(dict(zip(columns, columns))) }}{% endmacro %}


{% macro am_list_size(list) %}{{ return(adapter.dispatch('am_list_size')(list)) }}{% endmacro %}
{% macro duckdb__am_list_size(list) %}len({{ list }}){% endmacro %}


{% macro am_list_least(list) %}{{ return(adapter.dispatch('am_list_least')(list)) }}{% endmacro %}
{% macro duckdb__am_list_least(list) %}list_aggregate({{ list }}, 'min'){% endmacro %}


{% macro am_or_empty(list) %}{{ return(adapter.dispatch('am_or_empty')(list)) }}{% endmacro %}
{% macro duckdb__am_or_empty(list) %}coalesce({{ list }}, []){% endmacro %}


{# For `concat` and `flatten`, where null is to count as empty. DuckDB's see to that, and `coalesce` would copy the list. #}
{% macro am_as_part(list) %}{{ return(adapter.dispatch('am_as_part')(list)) }}{% endmacro %}
{% macro default__am_as_part(list) %}{{ am_or_empty(list) }}{% endmacro %}
{% macro duckdb__am_as_part(list) %}{{ list }}{% endmacro %}


{# Select-list items that give one row for each element, with its position from 1. #}
{% macro am_unnest_numbered(list, element, position) -%}
    {{ return(adapter.dispatch('am_unnest_numbered')(list, element, position)) }}
{%- endmacro %}
{% macro duckdb__am_unnest_numbered(list, element, position) -%}
    unnest({{ list }}) as {{ element }}, generate_subscripts({{ list }}, 1) as {{ position }}
{%- endmacro %}


{# Likewise, but a list with no elements gives one null. #}
{% macro am_unnest_or_null(list, element, position) -%}
    {{ return(adapter.dispatch('am_unnest_or_null')(list, element, position)) }}
{%- endmacro %}
{% macro duckdb__am_unnest_or_null(list, element, position) -%}
    unnest({{ list }}) as {{ element }}, unnest(generate_series(1, greatest(len({{ list }}), 1))) as {{ position }}
{%- endmacro %}


{% macro am_keep(list, name, condition) %}{{ return(adapter.dispatch('am_keep')(list, name, condition)) }}{% endmacro %}
{% macro duckdb__am_keep(list, name, condition) %}list_filter({{ list }}, lambda {{ name }}: {{ condition }}){% endmacro %}


{# The first position of `element` in a list, from 1. Null if it is not there. #}
{% macro am_list_place(list, element) %}{{ return(adapter.dispatch('am_list_place')(list, element)) }}{% endmacro %}
{% macro duckdb__am_list_place(list, element) %}list_position({{ list }}, {{ element }}){% endmacro %}


{% macro am_list_element(list, place) %}{{ return(adapter.dispatch('am_list_element')(list, place)) }}{% endmacro %}
{% macro duckdb__am_list_element(list, place) %}({{ list }})[{{ place }}]{% endmacro %}


{% macro am_list_of(elements) %}{{ return(adapter.dispatch('am_list_of')(elements)) }}{% endmacro %}
{% macro duckdb__am_list_of(elements) %}[{{ elements | join(', ') }}]{% endmacro %}


{% macro am_list_sorted(list) %}{{ return(adapter.dispatch('am_list_sorted')(list)) }}{% endmacro %}
{% macro duckdb__am_list_sorted(list) %}list_sort({{ list }}){% endmacro %}


{# The whole numbers from `first` to `last`. #}
{% macro am_list_between(first, last) %}{{ return(adapter.dispatch('am_list_between')(first, last)) }}{% endmacro %}
{% macro duckdb__am_list_between(first, last) %}generate_series({{ first }}, {{ last }}){% endmacro %}


{# A select-list item that gives one row for each element. #}
{% macro am_unnest_each(list) %}{{ return(adapter.dispatch('am_unnest_each')(list)) }}{% endmacro %}
{% macro duckdb__am_unnest_each(list) %}unnest({{ list }}){% endmacro %}


{# An aggregate: the list of `value` over the rows where `condition` holds, sorted. #}
{% macro am_collect(value, condition) %}{{ return(adapter.dispatch('am_collect')(value, condition)) }}{% endmacro %}
{% macro duckdb__am_collect(value, condition) %}list_sort(list({{ value }}) filter (where {{ condition }})){% endmacro %}


{#
    `expression` for one value, which it knows as `name`. Inside `am_each`, DuckDB compiles every pattern again for each
    2,048 rows, but those in here only if a row gets this far.
#}
{% macro am_let(value, name, expression) %}{{ am_list_element(am_each(am_list_of([value]), name, expression), 1) }}{% endmacro %}


{# Null or 1 for an empty list. #}
{% macro am_list_product(list) %}{{ return(adapter.dispatch('am_list_product')(list)) }}{% endmacro %}
{% macro duckdb__am_list_product(list) %}list_aggregate({{ list }}, 'product'){% endmacro %}
