{#
    A user's incremental model would keep old prices and removed records. So when the history of the model being built
    changes, those that read it on the way to a published model are dropped, and their next run starts afresh.
#}
{% macro am_drop_followers() %}
    {%- for node in graph.nodes.values() if node.config.meta.get('publish') and am_is_users(node) -%}
        {%- do am_drop_if_following(node) -%}
    {%- endfor -%}
{% endmacro %}


{# Returns whether `node` reads the model being built, directly or through more of the user's. #}
{% macro am_drop_if_following(node) %}
    {%- set followed = [] -%}
    {%- for id in node.depends_on.nodes if id in graph.nodes -%}
        {%- if id == model.unique_id or (am_is_users(graph.nodes[id]) and am_drop_if_following(graph.nodes[id])) -%}
            {%- do followed.append(id) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- if followed and node.config.materialized == 'incremental' and node.config.full_refresh is not false -%}
        {%- set relation = adapter.get_relation(node.database, node.schema, node.alias) -%}
        {%- if relation %}{% do adapter.drop_relation(relation) %}{% endif -%}
    {%- endif -%}
    {{ return(followed | length > 0) }}
{% endmacro %}


{% macro am_is_users(node) %}
    {{ return(node.resource_type == 'model' and node.config.materialized != 'incremental_batches') }}
{% endmacro %}
