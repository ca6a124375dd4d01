{#
    For each row of `nodes` (trace_key, node, parent, and `columns`): each column's first value that is not null,
    looking at the row itself and then up through its parents. `above` is null unless the way up ends in a cycle;
    it is then a node on that cycle.

    Each round doubles how far a node has looked, so a chain of a million takes 20 rounds, and a cycle no more.
#}
{% macro nearest_values(nodes, columns) %}{{ return(adapter.dispatch('nearest_values')(nodes, columns)) }}{% endmacro %}
{% macro duckdb__nearest_values(nodes, columns) -%}
    with recursive climbing using key (node) as (
        select node, parent as above, 0 as round, {{ columns | join(', ') }} from {{ nodes }}
        union all
        select
            low.node, high.above, low.round + 1
            {%- for column in columns %}, coalesce(low.{{ column }}, high.{{ column }}){% endfor %}
        from climbing as low
        inner join recurring.climbing as high on low.above = high.node
        where low.round < 22
    )
    select * from climbing
{%- endmacro %}
