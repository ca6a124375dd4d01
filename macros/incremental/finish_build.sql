{# Hands the outcome of a dbt command to the plugin, which decides what to publish. #}
{% macro finish_build(results) %}
    {%- if not execute or flags.EMPTY or flags.WHICH not in ['build', 'run', 'retry', 'test'] -%}
        {{ return('') }}
    {%- elif target.type != 'duckdb' -%}
        {%- if flags.WHICH != 'test' and am_is_iceberg() %}{% do log(am_publish_branches(results), info=true) %}{% endif -%}
        {{ return('') }}
    {%- endif -%}
    {%- set nodes, outcomes = {}, [] -%}
    {%- for id, node in graph.nodes.items() if node.resource_type == 'model' -%}
        {%- set columns = {} -%}
        {%- for column in node.columns.values() %}{% do columns.update({column.name: column.description}) %}{% endfor -%}
        {%- for name in am_dimensions() if node.config.meta.get('has_dimensions') -%}
            {%- do columns.update({name: 'A dimension, from the var dimensions.'}) -%}
        {%- endfor -%}
        {%- do nodes.update({id: {
            'name': node.name, 'relation': node.relation_name, 'materialized': node.config.materialized,
            'parents': node.depends_on.nodes, 'sources': node.sources | map('last') | list, 'meta': node.config.meta,
            'description': node.description, 'columns': columns, 'full_refresh': node.config.full_refresh,
        }}) -%}
    {%- endfor -%}
    {%- for result in results -%}
        {%- do outcomes.append({
            'id': result.node.unique_id, 'status': result.status | string, 'message': result.message,
            'name': result.node.name, 'code': result.adapter_response.get('code'),
            'tested': result.node.depends_on.nodes if result.node.resource_type in ['test', 'unit_test'] else [],
        }) -%}
    {%- endfor -%}
    {%- set build = {
        'id': invocation_id, 'nodes': nodes, 'outcomes': outcomes, 'defined': graph.nodes | list,
        'is_full_refresh': flags.FULL_REFRESH, 'stores_errors': am_setting('publish_error_messages'),
    } -%}
    {%- set note = run_query('select agentmart_finish(' ~ am_text_literal(tojson(build)) ~ ')')[0][0] -%}
    {%- do log(note, info=true) -%}
    {{ return('') }}
{% endmacro %}
