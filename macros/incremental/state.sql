{# state.models holds, for each of our models and seeds, what it was built from and how far it has come. #}

{% macro read_state() %}
    {%- set found = {} -%}
    {%- for name, fingerprint, build, batch_id in run_query('select name, fingerprint, build, batch_id from state.models') -%}
        {%- do found.update({name: {'fingerprint': fingerprint, 'build': build, 'batch_id': batch_id and batch_id | int}}) -%}
    {%- endfor -%}
    {#- Stored lookup keys hold only for as long as the engine hashes the same way. -#}
    {%- set last, engine, joins = run_query(
        "select max(batch_id), hash('a', 1, timestamp '2000-01-01')::varchar, getvariable('joins_as_written') from state.streams"
    )[0] -%}
    {{ return({'models': found, 'last_batch': last | int, 'engine': engine, 'joins_as_written': joins}) }}
{% endmacro %}


{% macro set_batches(done, last) -%}
    set variable done_batch = {{ done }}::bigint; set variable last_batch = {{ last }}::bigint
{%- endmacro %}


{# No `build` means that the model was rebuilt. The loader's plan is then void until a whole build succeeds. #}
{% macro save_state(fingerprint, build, batch_id, statements) %}
    {% call statement('save_state') %}
        {% if build is none %}delete from state.plan;{% endif %}
        delete from state.models where name = '{{ model.name }}';
        insert into state.models values (
            '{{ model.name }}',
            '{{ fingerprint }}',
            '{{ build or invocation_id }}',
            {{ 'null' if batch_id is none else batch_id }},
            {{ text_literal(tojson(statements)) }}
        )
    {% endcall %}
{% endmacro %}
