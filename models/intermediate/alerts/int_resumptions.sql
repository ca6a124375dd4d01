{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date'],
        'needs_rows': 'int_alert_rules'
    }
) }}

-- A run dated far ahead of its load has a wrong clock, and would hide a silence.
with runs as (
    select * from {{ ref('agent_runs') }}
    where {{ am_is_touched(['event_date'], ref('int_run_changes')) }} and event_ts <= loaded_at + interval '15' minute
),

timed as (
    select
        event_date,
        {{ am_alert_scope() }},
        event_ts,
        lag(event_ts) over (partition by event_date, {{ am_alert_scope() }} order by event_ts) as previous_ts,
        max(event_ts) over (partition by event_date, {{ am_alert_scope() }}) as last_ts
    from {{ am_under_rules('runs', ['silent_minutes']) }}
)

select * from timed
where previous_ts is null or {{ am_minutes_between('previous_ts', 'event_ts') }} > threshold
