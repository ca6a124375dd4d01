{# Text and hashing: what differs between engines. Files in this folder hold syntax, never a rule. #}

{% macro text_literal(value) %}{{ return(adapter.dispatch('text_literal')(value)) }}{% endmacro %}
{% macro duckdb__text_literal(value) %}'{{ value | replace("'", "''") }}'{% endmacro %}


{# Text without surrounding spaces; null if nothing is left. #}
{% macro to_text(text) %}{{ return(adapter.dispatch('to_text')(text)) }}{% endmacro %}
{% macro duckdb__to_text(text) -%}
    {#- trim() is slow, and most values need none. -#}
    case when {{ text }} < '!' or ends_with({{ text }}, ' ') then nullif(trim({{ text }}, ' '), '') else {{ text }} end
{%- endmacro %}


{% macro matches(text, pattern) %}{{ return(adapter.dispatch('matches')(text, pattern)) }}{% endmacro %}
{% macro duckdb__matches(text, pattern) %}regexp_full_match({{ text }}, {{ text_literal(pattern) }}){% endmacro %}


{# Whether `pattern` matches anywhere in the text. #}
{% macro finds(text, pattern) %}{{ return(adapter.dispatch('finds')(text, pattern)) }}{% endmacro %}
{% macro duckdb__finds(text, pattern) %}regexp_matches({{ text }}, {{ text_literal(pattern) }}){% endmacro %}


{# Replaces the first match. `replacement` names groups as \1. #}
{% macro rewrite(text, pattern, replacement) -%}
    {{ return(adapter.dispatch('rewrite')(text, pattern, replacement)) }}
{%- endmacro %}
{% macro duckdb__rewrite(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ text_literal(pattern) }}, {{ text_literal(replacement) }})
{%- endmacro %}


{# A 63-bit hash for finding candidates quickly. A match is always confirmed on the real values. #}
{% macro lookup_key(columns) %}{{ return(adapter.dispatch('lookup_key')(columns)) }}{% endmacro %}
{% macro duckdb__lookup_key(columns) %}cast(hash({{ columns }}) >> 1 as bigint){% endmacro %}


{% macro from_base64(text) %}{{ return(adapter.dispatch('from_base64')(text)) }}{% endmacro %}
{% macro duckdb__from_base64(text) %}try(from_base64({{ text }})){% endmacro %}


{# 60 bits of a text's MD5, which is the same on every engine and version. #}
{% macro stable_number(text) %}{{ return(adapter.dispatch('stable_number')(text)) }}{% endmacro %}
{% macro duckdb__stable_number(text) %}cast('0x' || left(md5({{ text }}), 15) as bigint){% endmacro %}
