{#
    An incremental model that advances by batch. dbt's own `incremental` cannot delete a key that the new rows
    lack, copies every row through a temporary table, and does not notice that a seed or a var has changed.

    meta.strategy says what an update does before and after inserting the model's rows:
      append    nothing
      replace   first deletes the rows whose meta.key is named by new rows of the model meta.changes
      revise    the same, where the rows to insert are those of new batches, whatever their keys
      upsert    then deletes older rows that have the same meta.key
      whole     first deletes every row
      static    has no updates: the model reads only seeds
      view      has no updates: the model stores no rows

    meta.needs_stream lets the loader skip the model in a home that has never had that stream.

    The model is rebuilt when its compiled SQL differs, or when anything it reads was rebuilt.
#}
{% materialization incremental_batches, default %}
    {%- set strategy = model.config.meta.strategy -%}
    {%- set target = this.incorporate(type='view' if strategy == 'view' else 'table') -%}
    {%- set existing = load_cached_relation(this) -%}
    {%- set state = read_state() -%}
    {%- set parents = stored_parents(model) -%}
    {%- set own = state.models.get(model.name) -%}

    {%- set ingredients = [sql, state.engine, model.config.meta, model.columns.values() | map(attribute='data_type') | list] -%}
    {%- set behind = [] -%}
    {%- for name in parents -%}
        {%- set parent = state.models.get(name) -%}
        {%- if parent is none or parent.batch_id not in [none, state.last_batch] %}{% do behind.append(name) %}{% endif -%}
        {%- do ingredients.append(parent and parent.build) -%}
    {%- endfor -%}
    {%- set fingerprint = local_md5(ingredients | string) -%}
    {%- set rebuild = existing is none or own is none or own.fingerprint != fingerprint or should_full_refresh() -%}

    {%- if existing is not none and (flags.EMPTY or behind) -%}
        {%- set why = '--empty' if flags.EMPTY else behind | join(', ') ~ ' must be built first' -%}
        {% call noop_statement('main', 'UNCHANGED: ' ~ why) %}{{ sql }}{% endcall %}
    {%- elif behind and not flags.EMPTY -%}
        {{ exceptions.raise_compiler_error('Build ' ~ behind | join(', ') ~ ' first: select +' ~ model.name) }}
    {%- else -%}
        {{ run_hooks(pre_hooks) }}
        {%- set done = 0 if rebuild else own.batch_id -%}
        {% call statement('batches') %}{{ set_batches(done, state.last_batch) }}{% endcall %}
        {%- if rebuild %}{{ recreate(target, existing, strategy) }}{% endif -%}
        {%- set statements = [] if strategy in ['static', 'view'] else update_statements(target, strategy) -%}
        {% call statement('main') %}
            {{ state.joins_as_written }};
            {% for update in statements if done < state.last_batch %}{{ update }};{% endfor %}
            reset disabled_optimizers
        {% endcall %}
        {%- do save_state(fingerprint, none if rebuild else own.build, state.last_batch, statements) -%}
        {{ run_hooks(post_hooks) }}
        {%- do adapter.commit() -%}
    {%- endif -%}
    {{ return({'relations': [target]}) }}
{% endmaterialization %}


{% macro recreate(target, existing, strategy) %}
    {% call statement('create') %}
        {% if existing is not none %}drop {{ existing.type }} {{ existing }};{% endif %}
        {% if strategy in ['static', 'view'] %}
            create {{ target.type }} {{ target }} as {{ sql }}
        {% elif model.contract.enforced %}
            create table {{ target }} {{ get_table_columns_and_constraints() }}
        {% else %}
            create table {{ target }} as select * from ({{ sql }}) limit 0
        {% endif %}
    {% endcall %}
    {#- Checked once the table exists, because a model may read itself. -#}
    {% if model.contract.enforced %}{{ get_assert_columns_equivalent(sql) }}{% endif %}
{% endmacro %}


{% macro update_statements(target, strategy) %}
    {%- set meta = model.config.meta -%}
    {%- set insert = 'insert into ' ~ target ~ ' by name (' ~ sql ~ '\n)' -%}
    {%- set delete = 'delete from ' ~ target ~ ' as old' -%}
    {%- if strategy in ['replace', 'revise'] -%}
        {%- if meta.changes not in stored_parents(model) -%}
            {{ exceptions.raise_compiler_error(model.name ~ ' must ref ' ~ meta.changes ~ ', so that it runs first') }}
        {%- endif -%}
        {%- set changes = target.incorporate(path={'identifier': meta.changes}) -%}
        {{ return([delete ~ named_by(meta.key, changes), insert]) }}
    {%- elif strategy == 'upsert' -%}
        {{ return([insert, delete ~ named_by(meta.key, target) ~ ' and batch_id <= ' ~ done_batch()]) }}
    {%- endif -%}
    {{ return({'append': [insert], 'whole': [delete, insert]}[strategy]) }}
{% endmacro %}


{# A join, unlike `in` over several columns, lets the delete skip the rows that cannot match. #}
{% macro named_by(key, changes) %}
    using (select distinct {{ key | join(', ') }} from ({{ new_rows(changes) }})) as changed
    where {% for column in key %}old.{{ column }} = changed.{{ column }}{{ ' and ' if not loop.last }}{% endfor %}
{% endmacro %}


{# The names of the models and seeds that `node` reads, looking through ephemeral models. #}
{% macro stored_parents(node) %}
    {%- set names = [] -%}
    {%- for id in node.depends_on.nodes if id in graph.nodes -%}
        {%- set parent = graph.nodes[id] -%}
        {%- do names.extend(stored_parents(parent) if parent.config.materialized == 'ephemeral' else [parent.name]) -%}
    {%- endfor -%}
    {{ return(names | unique | sort) }}
{% endmacro %}
