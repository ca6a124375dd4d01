{#
    dbt's own seed keeps the old table and copies by position, which silently swaps or truncates prices. Ours are
    read by column name, checked and recreated, and a file with a mistake leaves the last good table in place.
#}
{% materialization seed, adapter='duckdb' %}
    {%- set select = run_query("select agentmart_seed(" ~ am_text_literal(model.name) ~ ")")[0][0] -%}
    {%- if not select %}{{ return(dbt.materialization_seed_default()) }}{% endif -%}
    {%- set answer = fromjson(select) -%}
    {%- if answer.error %}{{ exceptions.raise_compiler_error(answer.error) }}{% endif -%}

    {%- set own = am_read_state([model.name]).models.get(model.name) -%}
    {%- set unchanged = load_cached_relation(this) is not none and own and own.fingerprint == answer.fingerprint -%}
    {% call statement('main') %}
        {% if unchanged %}select 1{% else %}create or replace table {{ this }} as {{ answer.select }}{% endif %}
    {% endcall %}
    {%- do am_save_state(answer.fingerprint, own.build if unchanged else none, none, []) -%}
    {%- do adapter.commit() -%}
    {%- do store_result('agate_table', response='OK', agate_table=run_query('select * from ' ~ this ~ ' limit 10')) -%}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}
