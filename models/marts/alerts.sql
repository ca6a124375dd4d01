{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'whole', 'needs_rows': 'int_alert_rules', 'publish': true, 'has_dimensions': true}
) }}

-- depends_on: {{ ref('int_alert_rules') }}
{% set last_window = am_window_start('greatest(window_start, last_seen_at)') %}

with silences as (
    select
        *,
        coalesce(previous_ts, lag(last_ts) over (partition by {{ am_alert_scope() }} order by event_ts)) as quiet_since
    from {{ ref('int_resumptions') }}
),

breaches as (
    select
        {{ am_day_start('first_day') }} as period_start,
        {{ am_day_start('final_day + 1') }} as period_end,
        {{ am_day_start('final_day + 1') }} as current_until,
        {{ am_alert_scope() }},
        observed,
        total_traces
    from {{ ref('int_budget_alerts') }}

    {% for windows in [ref('int_window_alerts'), ref('int_spend_alerts')] %}
        union all

        select
            window_start as period_start,
            {{ am_window_end('window_start') }} as period_end,
            {{ am_window_end(am_window_end(last_window)) }} as current_until,
            {{ am_alert_scope() }},
            observed,
            total_traces
        from {{ windows }}
    {% endfor %}

    union all

    select
        {{ am_silent_from('quiet_since') }} as period_start,
        event_ts as period_end,
        event_ts as current_until,
        {{ am_alert_scope() }},
        {{ am_minutes_between('quiet_since', 'event_ts') }} as observed,
        0 as total_traces
    from silences
    where {{ am_minutes_between('quiet_since', 'event_ts') }} > threshold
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
