{{ config(materialized='incremental_batches', meta={'strategy': 'whole', 'publish': true, 'has_dimensions': true}) }}

with breaches as (
    select
        {{ am_day_start('event_date') }} as period_start,
        {{ am_day_start('event_date + 1') }} as period_end,
        {{ am_day_start('event_date + 1') }} as current_until,
        {{ am_alert_scope() }},
        observed,
        total_traces
    from {{ ref('int_daily_alerts') }}

    union all

    select
        window_start as period_start,
        {{ am_window_end('window_start') }} as period_end,
        {{ am_window_end(am_window_end('window_start')) }} as current_until,
        {{ am_alert_scope() }},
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
{{ am_named_dimensions() }}
from breaches
