{# state.models holds, for each of our models and seeds, what it was built from and how far it has come. #}

{% macro am_read_state(names) %}{{ return(adapter.dispatch('am_read_state')(names)) }}{% endmacro %}
{% macro duckdb__am_read_state(names) %}
    {%- set found = {} -%}
    {%- for name, fingerprint, build, batch_id in run_query('select name, fingerprint, build, batch_id from state.models') -%}
        {%- do found.update({name: {'fingerprint': fingerprint, 'build': build, 'batch_id': batch_id and batch_id | int}}) -%}
    {%- endfor -%}
    {#- Stored lookup keys hold only for as long as the engine hashes the same way. -#}
    {%- set last, repriced, engine, is_deferred = run_query(
        "select max(batch_id), max(batch_id) filter (stream = 'price_changes'), "
        ~ "hash('a', 1, timestamp '2000-01-01')::varchar, getvariable('is_deferred') from state.streams"
    )[0] -%}
    {{ return({'models': found, 'last_batch': last | int, 'repriced_batch': repriced | int, 'engine': engine, 'is_deferred': is_deferred}) }}
{% endmacro %}


{% macro am_set_batches(done, last) %}{{ return(adapter.dispatch('am_set_batches')(done, last)) }}{% endmacro %}
{% macro duckdb__am_set_batches(done, last) %}
    {% call statement('batches') %}
        set variable done_batch = {{ done }}::bigint; set variable last_batch = {{ last }}::bigint
    {% endcall %}
{% endmacro %}


{# No `build` means that the model was rebuilt. The loader's plan, which lists the builds, is then void until a whole build succeeds. #}
{% macro am_save_state(fingerprint, build, batch_id, statements) -%}
    {{ return(adapter.dispatch('am_save_state')(fingerprint, build, batch_id, statements)) }}
{%- endmacro %}
{% macro duckdb__am_save_state(fingerprint, build, batch_id, statements) %}
    {% call statement('save_state') %}
        delete from state.models where name = '{{ model.name }}';
        insert into state.models values (
            '{{ model.name }}',
            '{{ fingerprint }}',
            '{{ build or invocation_id }}',
            {{ 'null' if batch_id is none else batch_id }},
            {{ am_text_literal(tojson(statements)) }}
        )
    {% endcall %}
{% endmacro %}
