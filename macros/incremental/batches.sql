{#
    Models advance by the loader's batch number, never by event time. The numbers are session variables, so
    compiled SQL holds no data: the same text builds a model from nothing and updates it in every cycle.
#}

{# The last batch that the model being built already holds. 0 when it is built from nothing. #}
{% macro am_done_batch() %}{{ return(adapter.dispatch('am_done_batch')()) }}{% endmacro %}
{% macro duckdb__am_done_batch() %}coalesce(getvariable('done_batch'), 0){% endmacro %}


{# The last batch that the loader has appended. #}
{% macro am_last_batch() %}{{ return(adapter.dispatch('am_last_batch')()) }}{% endmacro %}
{% macro duckdb__am_last_batch() %}cast(coalesce(getvariable('last_batch'), 0) as bigint){% endmacro %}


{#
    The rows of `relation` that can share a lookup key with a new record. The loader knows the first batch that
    holds any. dbt does not, and searches them all.
#}
{% macro am_searchable(relation) -%}
    (select * from {{ relation }} where batch_id >= {{ am_first_match() }})
{%- endmacro %}

{% macro am_first_match() %}{{ return(adapter.dispatch('am_first_match')()) }}{% endmacro %}
{% macro default__am_first_match() %}0{% endmacro %}
{% macro duckdb__am_first_match() %}coalesce(getvariable('first_match'), 0){% endmacro %}


{% macro am_new_rows(relation) -%}
    select * from {{ relation }} where batch_id > {{ am_done_batch() }}
{%- endmacro %}


{# Those, and the earlier rows whose run is judged again. #}
{% macro am_new_or_rejudged_rows(relation, run_id) -%}
    {{ am_new_rows(relation) }}
    union all
    select * from {{ am_searchable(relation) }}
    where batch_id <= {{ am_done_batch() }} and {{ run_id }} in (select run_id from ({{ am_new_rows(ref('int_changes')) }}))
{%- endmacro %}


{# The new rows, and all those that were loaded in the same batch as one that is now judged again. #}
{% macro am_new_or_changed_rows(relation, loaded_batch='batch_id') -%}
    select * from {{ relation }} where {{ loaded_batch }} > {{ am_done_batch() }}
    union all
    select * from {{ relation }}
    where
        {{ loaded_batch }} <= {{ am_done_batch() }}
        and {{ loaded_batch }} in (select loaded_batch from ({{ am_new_rows(ref('int_changes')) }}))
{%- endmacro %}


{# Whether a row's `key` columns are named by the new rows of `changes`. #}
{% macro am_is_touched(key, changes) -%}
    ({{ key | join(', ') }}) in (select {{ key | join(', ') }} from {{ changes }} where batch_id > {{ am_done_batch() }})
{%- endmacro %}
