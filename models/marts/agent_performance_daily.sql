{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date'], 'publish': true}
) }}

with metrics as (
    select
        event_date,
        tenant_id,
        agent_id,
        {{ am_run_metrics() }}
    from {{ ref('agent_runs') }}
    where {{ am_is_touched(['event_date'], ref('int_run_changes')) }}
    group by event_date, tenant_id, agent_id
)

{{ am_with_agent_name('metrics') }}
