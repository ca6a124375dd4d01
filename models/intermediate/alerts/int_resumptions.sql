{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date'],
        'needs_rows': 'int_alert_rules'
    }
) }}

with stretches as (
    select * from {{ ref('int_stretches') }}
    where {{ am_is_touched(['event_date'], ref('int_run_changes')) }} and first_ts is not null
),

merged as (
    select
        event_date,
        {{ am_alert_scope() }},
        stretch,
        min(first_ts) as event_ts,
        max(final_ts) as final_ts
    from {{ am_under_rules('stretches', ['silent_minutes']) }}
    group by all
),

timed as (
    select
        event_date,
        {{ am_alert_scope() }},
        event_ts,
        lag(final_ts) over (partition by event_date, {{ am_alert_scope() }} order by stretch) as previous_ts,
        max(final_ts) over (partition by event_date, {{ am_alert_scope() }}) as last_ts
    from merged
)

select * from timed
where previous_ts is null or {{ am_minutes_between('previous_ts', 'event_ts') }} > threshold
