{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'view', 'changes': 'int_changes', 'key': ['window_start', 'run_id'],
        'publish': true, 'core': true
    }
) }}

-- depends_on: {{ ref('int_changes') }}
with runs as (
    select
        *,
        {{ am_list_size('tool_calls') }} as tool_call_count,
        -- In units of 1e-12 dollars, so that the shares add up to the cost exactly.
        {{ am_to_units('cost_usd') }} as cost_units
    from {{ ref('int_priced_runs') }}
),

calls as (
    select
        *,
        {{ am_unnest_numbered('tool_calls', 'tool', 'tool_index') }}
    from runs
)

select
    event_ts,
    agent_id as agent,
    trace_id,
    model,
    provider,
    tool.name as tool_name,
    tool.ms as tool_ms,
    cost_usd as estimated_cost_usd,
    run_id,
    tenant_id,
    tool_index,
    tool.error_type is not null as is_error,
    {{ am_from_units(am_whole_quotient('cost_units + tool_call_count - tool_index', 'tool_call_count')) }}
        as allocated_cost_usd,
    window_start,
    tool.error_type,
    batch_id
from calls
