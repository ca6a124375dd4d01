{{ config(materialized='incremental_batches', meta={'strategy': 'static'}) }}

select
    row_number() over (order by rule, metric, tenant_id, agent_id, threshold) as rule_id,
    coalesce(rule, metric) as rule,
    metric,
    cast(threshold as double) as threshold,
    tenant_id,
    agent_id,
    coalesce(cast(min_runs as bigint), 1) as min_runs
from {{ ref('alert_rules') }}
