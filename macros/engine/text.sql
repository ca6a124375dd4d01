{# Text and hashing: what differs between engines. Files in this folder hold syntax, never a rule. #}

{% macro am_text_literal(value) %}{{ return(adapter.dispatch('am_text_literal')(value)) }}{% endmacro %}
{% macro duckdb__am_text_literal(value) %}'{{ value | replace("'", "''") }}'{% endmacro %}


{# Text without surrounding spaces; null if nothing is left. #}
{% macro am_to_text(text) %}{{ return(adapter.dispatch('am_to_text')(text)) }}{% endmacro %}
{% macro duckdb__am_to_text(text) -%}
    {#- trim() is slow, and most values need none. -#}
    case when {{ text }} < '!' or ends_with({{ text }}, ' ') then nullif(trim({{ text }}, ' '), '') else {{ text }} end
{%- endmacro %}


{% macro am_matches(text, pattern) %}{{ return(adapter.dispatch('am_matches')(text, pattern)) }}{% endmacro %}
{% macro duckdb__am_matches(text, pattern) %}regexp_full_match({{ text }}, {{ am_text_literal(pattern) }}){% endmacro %}


{# As `am_matches`, where the pattern is an expression. #}
{% macro am_matches_column(text, pattern) %}{{ return(adapter.dispatch('am_matches_column')(text, pattern)) }}{% endmacro %}
{% macro duckdb__am_matches_column(text, pattern) %}regexp_full_match({{ text }}, {{ pattern }}){% endmacro %}


{# Whether `pattern` matches anywhere in the text. #}
{% macro am_finds(text, pattern) %}{{ return(adapter.dispatch('am_finds')(text, pattern)) }}{% endmacro %}
{% macro duckdb__am_finds(text, pattern) %}regexp_matches({{ text }}, {{ am_text_literal(pattern) }}){% endmacro %}


{# Replaces the first match. `replacement` names groups as \1. #}
{% macro am_rewrite(text, pattern, replacement) -%}
    {{ return(adapter.dispatch('am_rewrite')(text, pattern, replacement)) }}
{%- endmacro %}
{% macro duckdb__am_rewrite(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ am_text_literal(pattern) }}, {{ am_text_literal(replacement) }})
{%- endmacro %}


{# A 63-bit hash. For copies of records and for traces, which are many, a match is confirmed on the real values. #}
{% macro am_lookup_key(columns) %}{{ return(adapter.dispatch('am_lookup_key')(columns)) }}{% endmacro %}
{% macro duckdb__am_lookup_key(columns) %}cast(hash({{ columns }}) >> 1 as bigint){% endmacro %}


{% macro am_from_base64(text) %}{{ return(adapter.dispatch('am_from_base64')(text)) }}{% endmacro %}
{% macro duckdb__am_from_base64(text) %}try(from_base64({{ text }})){% endmacro %}


{# 60 bits of a text's MD5, which is the same on every engine and version. #}
{% macro am_stable_number(text) %}{{ return(adapter.dispatch('am_stable_number')(text)) }}{% endmacro %}
{% macro duckdb__am_stable_number(text) %}cast('0x' || left(md5({{ text }}), 15) as bigint){% endmacro %}


{% macro am_byte_length(text) %}{{ return(adapter.dispatch('am_byte_length')(text)) }}{% endmacro %}
{% macro duckdb__am_byte_length(text) %}strlen({{ text }}){% endmacro %}
