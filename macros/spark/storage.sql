{# How Spark stores and updates our models: macros/incremental/ says what each of these does. #}

{% macro spark__am_done_batch() %}session.done_batch{% endmacro %}

{% macro spark__am_last_batch() %}session.last_batch{% endmacro %}

{% macro spark__am_set_batches(done, last) %}
    {% do run_query('declare or replace variable done_batch bigint default ' ~ done) %}
    {% do run_query('declare or replace variable last_batch bigint default ' ~ last) %}
{% endmacro %}


{# A table's state is in its own properties. #}
{% macro spark__am_read_state(names) %}
    {%- if adapter.get_relation(none, 'raw', 'retention') is none -%}
        {{ exceptions.raise_compiler_error('Nothing is landed. Run `agentmart spark-land`, then dbt from the same home.') }}
    {%- endif -%}
    {%- set found, landed = {}, am_spark_properties('raw.retention') -%}
    {%- if landed.get('is_landing') | lower == 'true' -%}
        {{ exceptions.raise_compiler_error('The last `agentmart spark-land` did not finish. Run it again.') }}
    {%- endif -%}
    {%- for name in names if adapter.get_relation(none, this.schema, name) is not none -%}
        {%- set state = am_spark_properties(this.schema ~ '.' ~ name).get('agentmart') -%}
        {%- if state %}{% do found.update({name: fromjson(state)}) %}{% endif -%}
    {%- endfor -%}
    {{ return({'models': found, 'last_batch': landed.get('last_batch', 0) | int}) }}
{% endmacro %}


{% macro spark__am_save_state(fingerprint, build, batch_id, statements) %}
    {%- set state = {'fingerprint': fingerprint, 'build': build or invocation_id, 'batch_id': batch_id} -%}
    {%- set kind = 'view' if model.resource_type == 'model' and am_stored_as(model.config.meta) == 'view' else 'table' -%}
    {% do run_query('alter ' ~ kind ~ ' ' ~ this ~ ' set tblproperties (agentmart = ' ~ am_text_literal(tojson(state)) ~ ')') %}
{% endmacro %}


{% macro am_spark_properties(table) %}
    {%- set properties = {} -%}
    {%- for row in run_query('show tblproperties ' ~ table) %}{% do properties.update({row[0] | string: row[1]}) %}{% endfor -%}
    {{ return(properties) }}
{% endmacro %}


{# Each partition column, with the expression that fills it: the batch, and the day or else a hash of the key. #}
{% macro am_spark_partitions(columns) %}
    {%- set meta = model.config.meta -%}
    {%- set times = ['window_start', 'event_date', 'cost_date'] | select('in', columns) | list -%}
    {%- set parts = {'batch_id': 'batch_id'} if 'batch_id' in columns else {} -%}
    {%- if times -%}
        {%- do parts.update({'partition_day': "date_format(" ~ times[0] ~ ", 'yyyy-MM-dd')"}) -%}
    {%- elif not parts and meta.get('key') -%}
        {%- do parts.update({'partition_bucket': 'pmod(xxhash64(' ~ meta.key | join(', ') ~ '), 16)'}) -%}
    {%- endif -%}
    {{ return(parts) }}
{% endmacro %}


{# Spark has no published file to hold the rows of a view, so it stores them. #}
{% macro spark__am_stored_as(meta) %}{{ return('replace' if 'changes' in meta else meta.strategy) }}{% endmacro %}


{% macro spark__am_recreate(target, existing, strategy) %}
    {%- set is_branched = model.config.meta.get('publish') and am_is_iceberg() -%}
    {%- set shape = get_empty_schema_sql(model.columns) if model.contract.enforced else sql -%}
    {%- set parts = {} if strategy == 'view' else am_spark_partitions(am_spark_columns(shape)) -%}
    {%- set empty -%}
        select * {% for name in am_added_columns() %}, cast(null as string) as {{ adapter.quote(name) }}{% endfor %}
            {% for name, value in parts.items() if name != value %}, {{ value }} as {{ name }}{% endfor %}
        from ({{ shape }}) where false
    {%- endset -%}
    {%- if is_branched and existing is not none -%}
        {{ return(am_empty_branch(target, am_spark_columns(empty))) }}
    {%- elif existing is not none -%}
        {%- do run_query('drop ' ~ existing.type ~ ' ' ~ existing ~ (' purge' if existing.is_table else '')) -%}
    {%- endif -%}
    {% call statement('create') %}
        {% if strategy == 'view' %}
            create view {{ target }} as {{ sql }}
        {% else %}
            create table {{ target }} {{ 'partitioned by (' ~ parts | join(', ') ~ ')' if parts }} as {{ empty }}
        {% endif %}
    {% endcall %}
    {% if is_branched %}{% do am_add_branch(target) %}{% endif %}
    {% do adapter.cache_added(target) %}
{% endmacro %}


{# It takes several statements and no transaction. So the state is cleared first, and a model that is cut short is built afresh. #}
{% macro spark__am_update(target, strategy, is_behind) %}
    {% call noop_statement('main', 'OK') %}{{ sql }}{% endcall %}
    {%- if not is_behind or strategy == 'view' %}{{ return([]) }}{% endif -%}
    {%- do run_query('alter table ' ~ target ~ ' unset tblproperties if exists (agentmart)') -%}

    {%- set columns = am_spark_columns('select * from ' ~ target) -%}
    {%- set parts, values = am_spark_partitions(columns), [] -%}
    {%- for column in columns %}{% do values.append(parts.get(column, adapter.quote(column)) ~ ' as ' ~ adapter.quote(column)) %}{% endfor -%}
    {%- set rows = 'select ' ~ values | join(', ') ~ ' from (' ~ sql ~ '\n)' -%}
    {%- set rows = am_new_rows('(' ~ rows ~ ')') if model.config.meta.strategy == 'view' else rows -%}
    {%- if strategy != 'replace' -%}
        {%- do run_query('insert ' ~ ('into ' if strategy == 'append' else 'overwrite ') ~ target ~ ' ' ~ rows) -%}
    {%- else -%}
        {%- do (am_replace_in_iceberg if am_is_iceberg() else am_replace_in_parquet)(target, rows, parts) -%}
    {%- endif -%}
    {{ return([]) }}
{% endmacro %}


{# Parquet cannot delete rows, so the partitions that hold any are written again without them. #}
{% macro am_replace_in_parquet(target, rows, parts) %}
    {%- set meta = model.config.meta -%}
    {%- set staged = target.incorporate(path={'identifier': target.identifier ~ '__staged'}) -%}
    {%- set changes = am_changes_of(target) if 'changes' in meta else staged -%}
    {%- set matching = '(' ~ am_new_rows(changes) ~ ') as changed using (' ~ meta.key | join(', ') ~ ')' -%}
    {%- do run_query('drop table if exists ' ~ staged ~ ' purge') -%}
    {%- do run_query('create table ' ~ staged ~ ' as ' ~ rows) -%}

    {#- As text, so that dbt's guess at their types cannot respell them. -#}
    {%- set names = [] -%}
    {%- for name in parts %}{% do names.append("'" ~ name ~ " = \"' || " ~ name ~ " || '\"'") %}{% endfor -%}
    {%- set stale = run_query(
        "select distinct concat_ws(', ', " ~ names | join(', ') ~ ') from ' ~ target ~ ' semi join ' ~ matching
    ).columns[0].values() -%}
    {%- if stale -%}
        {%- set in_stale = '(' ~ stale | join(') or (') | replace(',', ' and') ~ ')' -%}
        {%- do run_query(
            'insert into ' ~ staged ~ ' by name select * from ' ~ target ~ ' anti join ' ~ matching ~ ' where ' ~ in_stale
        ) -%}
        {%- do run_query('alter table ' ~ target ~ ' drop partition (' ~ stale | join('), partition (') ~ ')') -%}
    {%- endif -%}
    {%- do run_query('insert into ' ~ target ~ ' by name select * from ' ~ staged) -%}
    {%- do run_query('drop table ' ~ staged ~ ' purge') -%}
{% endmacro %}


{# A query's columns, with their types. #}
{% macro am_spark_columns(query) %}
    {%- set columns = {} -%}
    {%- for column in get_column_schema_from_query(query) %}{% do columns.update({column.name: column.dtype}) %}{% endfor -%}
    {{ return(columns) }}
{% endmacro %}


{# Our seeds come from the rows that `agentmart spark-land` has read and checked. #}
{% materialization seed, adapter='spark' %}
    {%- set own = am_read_state([model.name]).models.get(model.name) -%}
    {%- set landed = adapter.get_relation(none, 'raw', 'seed_' ~ model.name) -%}
    {%- if landed is none %}{{ return(dbt.materialization_seed_default()) }}{% endif -%}
    {%- set about = am_spark_properties(landed) -%}
    {%- if model.checksum.name == 'sha256' and model.checksum.checksum != about.file -%}
        {{ exceptions.raise_compiler_error(model.original_file_path ~ ' has changed. Run `agentmart spark-land` first.') }}
    {%- endif -%}
    {%- if not own or own.fingerprint != about.fingerprint -%}
        {%- do run_query('drop table if exists ' ~ this) -%}
        {%- do run_query('create table ' ~ this ~ ' as select * from ' ~ landed) -%}
        {%- do adapter.cache_added(this.incorporate(type='table')) -%}
        {%- do am_save_state(about.fingerprint, none, none, []) -%}
    {%- endif -%}
    {% call noop_statement('main', 'OK') %}{% endcall %}
    {%- do store_result('agate_table', response='OK', agate_table=run_query('select 1')) -%}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}
