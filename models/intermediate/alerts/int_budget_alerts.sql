{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_month'],
        'needs_rows': 'int_alert_rules'
    }
) }}

-- depends_on: {{ ref('int_alert_rules') }}
with spending as (
    select
        event_month,
        case metric when 'daily_budget' then event_date else event_month end as first_day,
        case metric when 'daily_budget' then event_date else last_day(event_month) end as final_day,
        {{ am_alert_scope() }},
        cast(sum(cost_usd) as double) as observed,
        cast(sum(total_traces) as bigint) as total_traces
    from {{ ref('int_budget_days') }}
    where {{ am_is_touched(['event_month'], ref('int_run_changes')) }}
    group by all
)

select * from spending
where {{ am_is_breach() }}
