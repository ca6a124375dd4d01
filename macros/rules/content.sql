{#
    Content is whatever may quote a person: prompts, answers, the text of errors, and the values of a rejected record.
    It stays in the raw files, from which it can be removed, and no model stores it unless a var says so.
#}

{# Whether staging is being run for `agentmart trace`, whose rows are not stored. #}
{% macro am_is_tracing() %}{{ return(adapter.dispatch('am_is_tracing')()) }}{% endmacro %}
{% macro default__am_is_tracing() %}false{% endmacro %}
{% macro duckdb__am_is_tracing() %}coalesce(getvariable('is_tracing'), false){% endmacro %}


{% macro am_error_text(text) -%}
    case when {{ 'true' if am_setting('publish_error_messages') else am_is_tracing() }} then {{ text }} end
{%- endmacro %}


{# Some producers put the text of an error in the status. One that the vars list is a status, however long. #}
{% macro am_is_prose_status(status) -%}
    {%- set upper = 'upper(' ~ status ~ ')' -%}
    case
        when {{ am_byte_length(status) }} > 40
            then not ({{ am_status_in(upper, 'success_statuses') }} or {{ am_status_in(upper, 'filtered_statuses') }})
    end
{%- endmacro %}


{# Select-list items, each followed by a comma, for a mapping of names to values that are null unless `is_sound`. #}
{% macro am_only_if(is_sound, values) -%}
    {%- for name, value in values.items() %}
    case when {{ is_sound }} then {{ value }} end as {{ name }},
    {%- endfor %}
{%- endmacro %}


{# A rejected record keeps its tenant and its dimensions, by which it is erased, if they can be names. #}
{% macro am_if_name(text, is_sound) -%}
    case when {{ is_sound }} then {{ text }} when not {{ am_is_too_long(text) }} then {{ am_to_label(text) }} end
{%- endmacro %}


{#
    The new rows of `rows`, and of `kept`: a staging model's own rows, as they were when their content was pruned. The
    columns that are worked out `again` are left out, so that the vars and the engine of today apply to them.
#}
{% macro am_with_kept(rows, kept, again) %}{{ return(adapter.dispatch('am_with_kept')(rows, kept, again)) }}{% endmacro %}
{% macro default__am_with_kept(rows, kept, again) %}select * from {{ rows }}{% endmacro %}
{% macro duckdb__am_with_kept(rows, kept, again) -%}
    select * from {{ rows }}
    union all by name
    select columns(lambda name: name not in ('{{ again | join("', '") }}')) from ({{ am_new_rows(kept) }})
{%- endmacro %}
