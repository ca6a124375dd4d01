{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date'],
        'needs_rows': 'int_alert_rules'
    }
) }}

with shortest as (
    select greatest(min(threshold) * 3e7, 1) as half_micros
    from {{ ref('int_alert_rules') }}
    where metric = 'silent_minutes'
    having count(*) > 0
),

-- No silence fits in a stretch of half the shortest limit, so only its first and last runs matter.
-- A run dated far ahead of its load has a wrong clock, and would hide a silence.
stretches as (
    select
        event_date,
        tenant_id,
        agent_id,
        floor({{ am_micros_of('event_ts') }} / half_micros) as stretch,
        min(event_ts) as first_ts,
        max(event_ts) as final_ts
    {{ am_dimension_columns() }}
    from {{ ref('agent_runs') }}
    cross join shortest
    where {{ am_is_touched(['event_date'], ref('int_run_changes')) }} and event_ts <= loaded_at + interval '15' minute
    group by all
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
