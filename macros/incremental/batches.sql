{#
    Models advance by the loader's batch number, never by event time. The numbers are session variables, so
    compiled SQL holds no data: the same text builds a model from nothing and updates it in every cycle.
#}

{# The last batch that the model being built already holds. 0 when it is built from nothing. #}
{% macro done_batch() %}{{ return(adapter.dispatch('done_batch')()) }}{% endmacro %}
{% macro duckdb__done_batch() %}coalesce(getvariable('done_batch'), 0){% endmacro %}


{# The last batch that the loader has appended. #}
{% macro last_batch() %}{{ return(adapter.dispatch('last_batch')()) }}{% endmacro %}
{% macro duckdb__last_batch() %}cast(coalesce(getvariable('last_batch'), 0) as bigint){% endmacro %}


{#
    The rows of `relation` that can share a lookup key with a new record. The loader knows the first batch that
    holds any. dbt does not, and searches them all.
#}
{% macro searchable(relation) -%}
    (select * from {{ relation }} where batch_id >= {{ first_match() }})
{%- endmacro %}

{% macro first_match() %}{{ return(adapter.dispatch('first_match')()) }}{% endmacro %}
{% macro default__first_match() %}0{% endmacro %}
{% macro duckdb__first_match() %}coalesce(getvariable('first_match'), 0){% endmacro %}


{% macro new_rows(relation) -%}
    select * from {{ relation }} where batch_id > {{ done_batch() }}
{%- endmacro %}


{# Those, and all the rows that were loaded in the same batch as one that is now judged again. #}
{% macro new_or_changed_rows(relation, loaded_batch='batch_id') -%}
    select * from {{ relation }} where {{ loaded_batch }} > {{ done_batch() }}
    union all
    select * from {{ relation }}
    where
        {{ loaded_batch }} <= {{ done_batch() }}
        and {{ loaded_batch }} in (select loaded_batch from ({{ new_rows(ref('int_changes')) }}))
{%- endmacro %}


{# Whether a row's `key` columns are named by the new rows of `changes`. #}
{% macro is_touched(key, changes) -%}
    ({{ key | join(', ') }}) in (select {{ key | join(', ') }} from {{ changes }} where batch_id > {{ done_batch() }})
{%- endmacro %}
