{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date']}
) }}

with runs as (
    select * from {{ ref('agent_runs') }}
    where {{ am_is_touched(['event_date'], ref('int_run_changes')) }}
),

spending as (
    select
        event_date,
        {{ am_alert_scope() }},
        cast(sum(cost_usd) as double) as observed,
        count(*) as total_traces
    from {{ am_under_rules('runs') }}
    where metric = 'daily_budget'
    group by all
)

select * from spending
where {{ am_is_breach() }}
