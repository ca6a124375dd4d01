{# The limits past which a record is rejected, before it can take much memory. docs/records.md lists them. #}

{% macro am_most(what) %}{{ return({'values': 5000000, 'tool_calls': 100000, 'name_bytes': 4096}[what]) }}{% endmacro %}


{# Counted without parsing: each JSON value but the outermost follows a comma or a bracket. #}
{% macro am_has_too_many_values(json) -%}
    {%- set without = "replace(replace(replace(" ~ json ~ ", ',', ''), '[', ''), '{', '')" -%}
    case
        when {{ am_byte_length(json) }} > {{ am_most('values') }}
            then {{ am_byte_length(json) }} - {{ am_byte_length(without) }} > {{ am_most('values') }}
    end
{%- endmacro %}


{% macro am_is_too_long(name) %}{{ am_byte_length(name) }} > {{ am_most('name_bytes') }}{% endmacro %}

{% macro am_too_long() %}is over {{ '{:,}'.format(am_most('name_bytes')) }} bytes{% endmacro %}


{# For a name that is about to be repeated for each span: just enough of it to be rejected, if it is too long. #}
{% macro am_cut_name(name) %}left({{ name }}, {{ am_most('name_bytes') + 1 }}){% endmacro %}


{% macro am_has_too_many_tools(list) %}{{ am_list_size(list) }} > {{ am_most('tool_calls') }}{% endmacro %}
