{% materialization incremental_batches, default %}
    {%- do am_check_config(model) -%}
    {#- Before any model is rebuilt, so that a mistake in the vars leaves the last good plan in force. -#}
    {%- do am_check_var_names() -%}
    {%- do am_fields() -%}
    {%- set strategy = am_stored_as(model.config.meta) -%}
    {%- set target = this.incorporate(type='view' if strategy == 'view' else 'table') -%}
    {%- set existing = load_cached_relation(this) -%}
    {%- set parents = am_stored_parents(model) -%}
    {%- set state = am_read_state(parents + [model.name]) -%}
    {%- set own = state.models.get(model.name) -%}

    {%- set types = model.columns.values() | map(attribute='data_type') | list -%}
    {%- set ingredients = [sql, state.get('engine'), model.config.meta, types] -%}
    {%- set behind = [] -%}
    {%- for name in parents -%}
        {%- set parent = state.models.get(name) -%}
        {%- if parent is none or not (state.is_deferred or parent.batch_id in [none, state.last_batch]) -%}
            {%- do behind.append(name) -%}
        {%- endif -%}
        {%- do ingredients.append(parent and parent.build) -%}
    {%- endfor -%}
    {%- set fingerprint = local_md5(ingredients | string) -%}
    {%- set rebuild = existing is none or own is none or own.fingerprint != fingerprint or should_full_refresh() -%}

    {%- if existing is not none and (flags.EMPTY or behind) -%}
        {%- set why = '--empty' if flags.EMPTY else behind | join(', ') ~ ' must be built first' -%}
        {% call noop_statement('main', 'UNCHANGED: ' ~ why, code='UNCHANGED') %}{{ sql }}{% endcall %}
    {%- elif behind and not flags.EMPTY -%}
        {{ exceptions.raise_compiler_error('Build ' ~ behind | join(', ') ~ ' first: select +' ~ model.name) }}
    {%- else -%}
        {{ run_hooks(pre_hooks) }}
        {%- set done = 0 if rebuild else own.batch_id -%}
        {#- A deferred build leaves the records to the loader, which can find one that a model fails on. -#}
        {%- set last = done if state.is_deferred else state.last_batch -%}
        {%- do am_set_batches(done, last) -%}
        {%- if rebuild or state.get('repriced_batch', 0) > done %}{% do am_drop_followers() %}{% endif -%}
        {%- if rebuild -%}
            {%- do am_recreate(target, existing, strategy) -%}
            {#- Checked once the table exists, because a model may read itself. -#}
            {%- if model.contract.enforced %}{% do get_assert_columns_equivalent(am_without_dimensions(sql)) %}{% endif -%}
        {%- endif -%}
        {%- set statements = am_update(target, strategy, done < last or (rebuild and strategy == 'whole')) -%}
        {%- do am_save_state(fingerprint, none if rebuild else own.build, last, statements) -%}
        {{ run_hooks(post_hooks) }}
        {%- do adapter.commit() -%}
    {%- endif -%}
    {{ return({'relations': [target]}) }}
{% endmaterialization %}


{# The names of the models and seeds that `node` reads, looking through ephemeral models. #}
{% macro am_stored_parents(node) %}
    {%- set names = [] -%}
    {%- for id in node.depends_on.nodes if id in graph.nodes -%}
        {%- set parent = graph.nodes[id] -%}
        {%- do names.extend(am_stored_parents(parent) if parent.config.materialized == 'ephemeral' else [parent.name]) -%}
    {%- endfor -%}
    {{ return(names | unique | sort) }}
{% endmacro %}


{% macro am_changes_of(target) %}
    {{ return(target.incorporate(path={'identifier': model.config.meta.changes})) }}
{% endmacro %}


{# The columns that the var `dimensions` adds to the model being built, beyond those of its contract. #}
{% macro am_added_columns() %}{{ return(am_dimensions() if model.config.meta.get('has_dimensions') else []) }}{% endmacro %}

{% macro am_without_dimensions(sql) -%}
    {%- if am_added_columns() -%}
        select {{ model.columns | join(', ') }} from ({{ sql }}
        )
    {%- else %}{{ sql }}{% endif -%}
{%- endmacro %}
