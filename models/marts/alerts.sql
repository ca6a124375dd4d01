{{ config(materialized='incremental_batches', meta={'strategy': 'whole', 'publish': true}) }}

with spending as (
    select
        event_date,
        {{ alert_scope() }},
        cast(sum(total_cost_usd) as double) as observed,
        cast(sum(total_traces) as bigint) as total_traces
    from {{ under_rules(ref('agent_performance_daily')) }}
    where metric = 'daily_budget'
    group by all
),

breaches as (
    select
        {{ day_start('event_date') }} as period_start,
        {{ day_start('event_date + 1') }} as period_end,
        {{ day_start('event_date + 1') }} as current_until,
        {{ alert_scope() }},
        observed,
        total_traces
    from spending
    where {{ is_breach() }}

    union all

    select
        window_start as period_start,
        {{ window_end('window_start') }} as period_end,
        {{ window_end(window_end('window_start')) }} as current_until,
        {{ alert_scope() }},
        observed,
        total_traces
    from {{ ref('int_window_alerts') }}
)

select
    rule,
    metric,
    period_start,
    period_end,
    scope_tenant as tenant_id,
    scope_agent as agent_id,
    observed,
    threshold,
    total_traces,
    current_until,
    rule_id
from breaches
