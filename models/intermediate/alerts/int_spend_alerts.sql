{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_spend_changes', 'key': ['window_start'],
        'needs_rows': 'int_alert_rules'
    }
) }}

{% set columns = 'run_id, tenant_id, agent_id, event_ts, input_tokens, output_tokens, cost_usd' %}

-- A traced call counts in the window in which it was made: one run that never ends is the usual runaway.
with spent as (
    select {{ columns }} {{ am_dimension_columns() }} from {{ ref('agent_runs') }}
    where source <> 'otlp'
    union all
    select {{ columns }} {{ am_dimension_columns() }} from {{ ref('model_calls') }}
),

placed as (
    select
        *,
        {{ am_window_start('event_ts') }} as window_start
    from spent
    where event_ts >= (select min(window_start) from ({{ am_new_rows(ref('int_spend_changes')) }}))
),

touched as (
    select * from placed
    where {{ am_is_touched(['window_start'], ref('int_spend_changes')) }}
),

measured as (
    select
        window_start,
        {{ am_alert_scope() }},
        cast(sum(
            case metric when 'window_cost' then cost_usd else coalesce(input_tokens, 0) + coalesce(output_tokens, 0) end
        ) as double) as observed,
        count(distinct run_id) as total_traces,
        window_start as last_seen_at
    from {{ am_under_rules('touched', ['window_cost', 'window_tokens']) }}
    group by all
)

select * from measured
where {{ am_is_breach() }}
