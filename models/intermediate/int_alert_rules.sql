{{ config(materialized='incremental_batches', meta={'strategy': 'static'}) }}

select
    cast(
        row_number() over (order by rule nulls last, metric, tenant_id nulls last, agent_id nulls last, threshold)
        as bigint
    ) as rule_id,
    coalesce(rule, metric) as rule,
    metric,
    cast(threshold as double) as threshold,
    tenant_id,
    agent_id,
    coalesce(cast(min_runs as bigint), 1) as min_runs
from {{ ref('alert_rules') }}
