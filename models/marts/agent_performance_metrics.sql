{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start'], 'publish': true, 'core': true}
) }}

with metrics as (
    select
        window_start,
        tenant_id,
        agent_id,
        {{ run_metrics() }}
    from {{ ref('agent_runs') }}
    where {{ is_touched(['window_start'], ref('int_windows')) }}
    group by window_start, tenant_id, agent_id
),

named as (
    {{ with_agent_name('metrics') }}
)

{{ with_window_state('named') }}
