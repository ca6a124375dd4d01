{# The strategy by which this engine keeps a model. DuckDB's are as declared. #}
{% macro am_stored_as(meta) %}{{ return(adapter.dispatch('am_stored_as')(meta)) }}{% endmacro %}
{% macro duckdb__am_stored_as(meta) %}{{ return(meta.strategy) }}{% endmacro %}


{# Makes the model's relation anew: empty, unless it is a view. #}
{% macro am_recreate(target, existing, strategy) -%}
    {{ return(adapter.dispatch('am_recreate')(target, existing, strategy)) }}
{%- endmacro %}
{% macro duckdb__am_recreate(target, existing, strategy) %}
    {% call statement('create') %}
        {% if existing is not none %}drop {{ existing.type }} {{ existing }};{% endif %}
        {% if strategy == 'view' %}
            create view {{ target }} as {{ sql }}
        {% elif model.contract.enforced %}
            create table {{ target }} {{ get_table_columns_and_constraints() }};
            {% for name in am_added_columns() %}alter table {{ target }} add column {{ adapter.quote(name) }} varchar;{% endfor %}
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
{% macro am_update(target, strategy, is_behind) %}{{ return(adapter.dispatch('am_update')(target, strategy, is_behind)) }}{% endmacro %}
{% macro duckdb__am_update(target, strategy, is_behind) %}
    {%- set key = model.config.meta.get('key') -%}
    {%- set insert = 'insert into ' ~ target ~ ' by name (' ~ sql ~ '\n)' -%}
    {%- set delete = 'delete from ' ~ target ~ ' as old' -%}
    {%- if strategy == 'replace' and 'changes' in model.config.meta -%}
        {%- set bound = ' and batch_id >= ' ~ am_first_match() if key == ['trace_key'] else '' -%}
        {%- set statements = [delete ~ am_named_by(key, am_changes_of(target)) ~ bound, insert] -%}
    {%- elif strategy == 'replace' -%}
        {%- set statements = [insert, delete ~ am_named_by(key, target) ~ ' and batch_id <= ' ~ am_done_batch()] -%}
    {%- else -%}
        {%- set statements = {'append': [insert], 'whole': [delete, insert], 'view': []}[strategy] -%}
    {%- endif -%}
    {% call statement('main') %}
        {#- The plugin names the optimizers that the loader also does without. #}
        set disabled_optimizers = getvariable('join_reordering');
        {% for text in statements if is_behind %}{{ text }};{% endfor %}
        reset disabled_optimizers
    {% endcall %}
    {{ return(statements) }}
{% endmacro %}


{# A join, unlike `in` over several columns, lets the delete skip the rows that cannot match. #}
{% macro am_named_by(key, changes) %}
    using (select distinct {{ key | join(', ') }} from ({{ am_new_rows(changes) }})) as changed
    where {% for column in key %}old.{{ column }} = changed.{{ column }}{{ ' and ' if not loop.last }}{% endfor %}
{% endmacro %}
