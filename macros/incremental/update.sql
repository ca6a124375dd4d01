{#
    A model that is to `derive` only reshapes the rows of another, and keeps their batch numbers. On DuckDB it is a
    view: the published file holds its rows, and to store them twice would slow every load.
#}
{% macro stored_as(strategy) %}{{ return(adapter.dispatch('stored_as')(strategy)) }}{% endmacro %}
{% macro duckdb__stored_as(strategy) %}{{ return('view' if strategy == 'derive' else strategy) }}{% endmacro %}


{# Makes the model's relation anew: empty, unless it is static or a view. #}
{% macro recreate(target, existing, strategy) -%}
    {{ return(adapter.dispatch('recreate')(target, existing, strategy)) }}
{%- endmacro %}
{% macro duckdb__recreate(target, existing, strategy) %}
    {% call statement('create') %}
        {% if existing is not none %}drop {{ existing.type }} {{ existing }};{% endif %}
        {% if strategy in ['static', 'view'] %}
            create {{ target.type }} {{ target }} as {{ sql }}
        {% elif model.contract.enforced %}
            create table {{ target }} {{ get_table_columns_and_constraints() }}
        {% else %}
            {#- Random ids take four times as long to compress as to store, and only halve. #}
            create table {{ target }} (
                {%- for name, type in run_query('select column_name, column_type from (describe ' ~ sql ~ '\n)') %}
                {{ adapter.quote(name) }} {{ type }}
                {{- ' using compression uncompressed' if name in model.config.meta.get('uncompressed', []) }},
                {%- endfor %}
            )
        {% endif %}
    {% endcall %}
{% endmacro %}


{# Applies the new batches, if the model `is_behind`. Returns the statements that the loader may run to do the same. #}
{% macro update(target, strategy, is_behind) %}{{ return(adapter.dispatch('update')(target, strategy, is_behind)) }}{% endmacro %}
{% macro duckdb__update(target, strategy, is_behind) %}
    {%- set key = model.config.meta.get('key') -%}
    {%- set insert = 'insert into ' ~ target ~ ' by name (' ~ sql ~ '\n)' -%}
    {%- set delete = 'delete from ' ~ target ~ ' as old' -%}
    {%- if strategy in ['replace', 'revise'] -%}
        {%- set bound = ' and batch_id >= ' ~ first_match() if key == ['trace_key'] else '' -%}
        {%- set statements = [delete ~ named_by(key, changes_of(target)) ~ bound, insert] -%}
    {%- elif strategy == 'upsert' -%}
        {%- set statements = [insert, delete ~ named_by(key, target) ~ ' and batch_id <= ' ~ done_batch()] -%}
    {%- else -%}
        {%- set statements = {'append': [insert], 'whole': [delete, insert], 'static': [], 'view': []}[strategy] -%}
    {%- endif -%}
    {% call statement('main') %}
        {#- The plugin provides this `set` statement, which the loader uses too. #}
        {{ run_query("select getvariable('joins_as_written')")[0][0] }};
        {% for text in statements if is_behind %}{{ text }};{% endfor %}
        reset disabled_optimizers
    {% endcall %}
    {{ return(statements) }}
{% endmacro %}


{# A join, unlike `in` over several columns, lets the delete skip the rows that cannot match. #}
{% macro named_by(key, changes) %}
    using (select distinct {{ key | join(', ') }} from ({{ new_rows(changes) }})) as changed
    where {% for column in key %}old.{{ column }} = changed.{{ column }}{{ ' and ' if not loop.last }}{% endfor %}
{% endmacro %}
