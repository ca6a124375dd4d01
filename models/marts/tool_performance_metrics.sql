{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start'], 'publish': true}
) }}

with metrics as (
    select
        window_start,
        tenant_id,
        tool_name,
        {{ am_tool_metrics() }}
    from {{ ref('agent_tool_calls') }}
    where {{ am_is_touched(['window_start'], ref('int_windows')) }}
    group by window_start, tenant_id, tool_name
)

{{ am_with_window_state('metrics') }}
