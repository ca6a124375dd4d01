{{ config(materialized='incremental_batches', meta={'strategy': 'whole'}) }}

{% set seeded = adapter.get_columns_in_relation(ref('alert_rules')) | map(attribute='name') | list %}

with rules as (
    select
        rule,
        {% for name in am_dimensions() %}
            {{ adapter.quote(name | lower) if name | lower in seeded else 'cast(null as string)' }} as dim_{{ name }},
        {% endfor %}
        metric,
        threshold,
        tenant_id,
        agent_id,
        min_runs
    from {{ ref('alert_rules') }}
)

select
    {{ am_listed(am_dimensions(), 'dim_') }}
    cast(row_number() over (
        order by rule nulls last, metric, tenant_id nulls last, agent_id nulls last, threshold
        {% for name in am_dimensions() %}, dim_{{ name }} nulls last{% endfor %}
    ) as bigint) as rule_id,
    coalesce(rule, metric) as rule,
    metric,
    cast(threshold as double) as threshold,
    tenant_id,
    agent_id,
    coalesce(cast(min_runs as bigint), 1) as min_runs
from rules
