{#
    Iceberg tables. The marts have a branch, which `spark.wap.branch` names and every build reads and writes. Readers see
    the main branch, which catches up with it only when a whole build has succeeded.
#}

{% macro am_is_iceberg() %}{{ return(am_spark_setting('spark.sql.sources.default') == 'iceberg') }}{% endmacro %}

{% macro am_spark_setting(name) %}{{ return(run_query('set ' ~ name)[0][1]) }}{% endmacro %}


{% macro am_add_branch(table) %}
    {%- do run_query('alter table ' ~ table ~ ' create branch if not exists ' ~ am_spark_setting('spark.wap.branch')) -%}
    {%- do run_query('alter table ' ~ table ~ " set tblproperties ('write.wap.enabled' = 'true')") -%}
{% endmacro %}


{# For a rebuild, through which readers keep the old rows. #}
{% macro am_empty_branch(table, columns) %}
    {%- set old = am_spark_columns('select * from ' ~ table) -%}
    {%- do am_add_branch(table) -%}
    {%- do run_query('alter table ' ~ table ~ ' unset tblproperties if exists (agentmart)') -%}
    {%- do run_query('delete from ' ~ table) -%}
    {%- for name, type in old.items() if columns.get(name) != type -%}
        {%- do run_query('alter table ' ~ table ~ ' drop column ' ~ adapter.quote(name)) -%}
    {%- endfor -%}
    {%- for name, type in columns.items() if old.get(name) != type -%}
        {%- do run_query('alter table ' ~ table ~ ' add column ' ~ adapter.quote(name) ~ ' ' ~ type) -%}
    {%- endfor -%}
{% endmacro %}


{# In the same order as on DuckDB. #}
{% macro am_replace_in_iceberg(target, rows, parts) %}
    {%- set meta = model.config.meta -%}
    {%- set changes = am_changes_of(target) if 'changes' in meta else target -%}
    {%- set done = run_query('select ' ~ am_done_batch())[0][0] -%}
    {%- set delete -%}
        delete from {{ target }} as old where {{ 'batch_id <= ' ~ done ~ ' and ' if changes == target }} exists (
            select 1 from {{ changes }} as changed
            where batch_id > {{ done }}{% for column in meta.key %} and old.{{ column }} = changed.{{ column }}{% endfor %}
        )
    {%- endset -%}
    {%- set statements = [delete] * (done > 0) + ['insert into ' ~ target ~ ' ' ~ rows] -%}
    {%- for statement in (statements | reverse if changes == target else statements) %}{% do run_query(statement) %}{% endfor -%}
{% endmacro %}


{% macro am_publish_branches(results) %}
    {%- set ours = graph.nodes.values() | selectattr('config.materialized', 'eq', 'incremental_batches') | list -%}
    {%- set built, failed = [], [] -%}
    {%- for result in results -%}
        {%- if result.status == 'success' and result.adapter_response.get('code') != 'UNCHANGED' -%}
            {%- do built.append(result.node.unique_id) -%}
        {%- elif result.status == 'fail' and not result.node.depends_on.nodes | reject('in', ours | map(attribute='unique_id') | list) | list -%}
            {%- do failed.append(result.node.name) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- if failed or ours | rejectattr('unique_id', 'in', built) | list -%}
        {{ return('Not published: the build failed, or left some of our models behind.') }}
    {%- endif -%}
    {%- set branch = am_spark_setting('spark.wap.branch') -%}
    {%- for node in ours if node.config.meta.get('publish') -%}
        {%- do run_query("call system.fast_forward('" ~ node.schema ~ '.' ~ node.alias ~ "', 'main', '" ~ branch ~ "')") -%}
    {%- endfor -%}
    {{ return('Published to the main branch.') }}
{% endmacro %}


{# dbt-spark's own listing of an Iceberg catalog leaves out the views. #}
{% macro spark__list_relations_without_caching(relation) %}
    {%- if not am_is_iceberg() %}{{ return(dbt.spark__list_relations_without_caching(relation)) }}{% endif -%}
    {%- set rows = [] -%}
    {%- if run_query("show schemas like '" ~ relation.schema ~ "'") | length -%}
        {%- for kind, about in {'tables': 'Provider: iceberg', 'views': 'Type: VIEW'}.items() -%}
            {%- for row in run_query('show ' ~ kind ~ ' in ' ~ relation.schema) -%}
                {%- do rows.append(", ('" ~ relation.schema ~ "', '" ~ row[1] ~ "', false, '" ~ about ~ "')") -%}
            {%- endfor -%}
        {%- endfor -%}
    {%- endif -%}
    {{ return(run_query("select * from values ('', '', false, '')" ~ rows | join ~ " where col2 <> ''")) }}
{% endmacro %}
