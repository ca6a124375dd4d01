{{ config(materialized='incremental_batches', meta={'strategy': 'replace', 'key': ['window_start']}) }}

with withdrawn as (
    select distinct window_start from {{ ref('int_changes') }}
    where batch_id > {{ am_done_batch() }}
),

-- New runs can only raise a window's high water. Where a run was taken back, it is found again from all of them.
marks as (
    select
        window_start,
        least(event_ts, loaded_at) as high_water,
        false as is_reset
    from {{ ref('agent_runs') }}
    where batch_id > {{ am_done_batch() }}
    union all
    select
        window_start,
        least(event_ts, loaded_at) as high_water,
        true as is_reset
    from {{ ref('agent_runs') }}
    where window_start in (select window_start from withdrawn)
    union all
    select
        window_start,
        null as high_water,
        true as is_reset
    from withdrawn
),

touched as (
    select
        window_start,
        max(high_water) as high_water,
        bool_or(is_reset) as is_reset
    from marks
    group by window_start
),

known as (
    select
        coalesce(touched.window_start, stored.window_start) as window_start,
        case
            when touched.is_reset then touched.high_water
            else greatest(touched.high_water, stored.high_water)
        end as high_water,
        touched.window_start is not null as is_touched,
        stored.is_closed as was_closed
    from touched
    full join {{ this }} as stored on touched.window_start = stored.window_start
),

judged as (
    select
        *,
        max(high_water) over () - interval '{{ am_setting("watermark_seconds") }}' second
        >= {{ am_window_end('window_start') }} as is_closed
    from known
)

select
    {{ am_last_batch() }} as batch_id,
    window_start,
    high_water,
    is_closed
from judged
where is_touched or is_closed <> was_closed
