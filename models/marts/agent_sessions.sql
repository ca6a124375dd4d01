{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['session_id'], 'publish': true}
) }}

select
    tenant_id,
    session_id,
    min(event_ts) as session_start,
    max(event_ts) as session_end,
    {{ am_usage_metrics() }}
from {{ ref('agent_runs') }}
where session_id is not null and {{ am_is_touched(['session_id'], ref('int_run_changes')) }}
group by tenant_id, session_id
