{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

select
    *,
    'agent_runs' as source,
    {{ status_in('status', 'filtered_statuses') }} as has_filtered_status,
    error_message is null and (status is null or {{ status_in('status', 'success_statuses') }}) as is_success
from {{ ref('stg_agent_runs') }}

union all

select
    *,
    'agent_traces' as source,
    status not in ('COMPLETED', 'FAILED') as has_filtered_status,
    error_message is null and status = 'COMPLETED' as is_success
from {{ ref('stg_agent_traces') }}
