{#
    For each row of `nodes` (trace_key, node, parent, and the columns named), values from itself and its ancestors.
    A `nearest` column takes the first value on the way up that is not null, and an `outermost` one the last.
    `within` maps more outermost columns to a nearest one: they look no higher than the node that gave its value.

    `above` is null unless the way up ends in a cycle; it is then a node on that cycle.
#}
{% macro am_inherited(nodes, nearest, outermost=[], within={}) -%}
    {%- set steps = {} -%}
    {%- for column in nearest %}{% do steps.update({column: 'coalesce(low.' ~ column ~ ', high.' ~ column ~ ')'}) %}{% endfor -%}
    {%- for column in outermost + within | list -%}
        {%- set high = 'high.' ~ column -%}
        {%- set high = 'case when low.' ~ within[column] ~ ' is null then ' ~ high ~ ' end' if column in within else high -%}
        {%- do steps.update({column: 'coalesce(' ~ high ~ ', low.' ~ column ~ ')'}) -%}
    {%- endfor -%}
    {{ adapter.dispatch('am_climb')(nodes, steps) }}
{%- endmacro %}


{#
    `steps` gives each column from what a node has seen so far, `low`, and what the next one up has, `high`.
    Each round doubles how far a node has looked, so a chain of a million takes 20 rounds, and a cycle no more.
#}
{% macro duckdb__am_climb(nodes, steps) -%}
    with recursive climbing using key (node) as (
        select node, parent as above, 0 as round, {{ steps | join(', ') }} from {{ nodes }}
        union all
        select low.node, high.above, low.round + 1, {{ steps.values() | join(', ') }}
        from climbing as low
        inner join recurring.climbing as high on low.above = high.node
        where low.round < 22
    )
    select * from climbing
{%- endmacro %}
