{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start'], 'publish': true, 'core': true}
) }}

with metrics as (
    select
        window_start,
        tenant_id,
        agent_id,
        {{ am_run_metrics() }}
    from {{ ref('agent_runs') }}
    where {{ am_is_touched(['window_start'], ref('int_windows')) }}
    group by window_start, tenant_id, agent_id
),

named as (
    {{ am_with_agent_name('metrics') }}
)

{{ am_with_window_state('named') }}
