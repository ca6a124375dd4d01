{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

select
    batch_id,
    window_start,
    event_date,
    event_date as cost_date,
    tenant_id,
    session_id
from {{ ref('agent_runs') }}
