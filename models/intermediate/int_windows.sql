{{ config(materialized='incremental_batches', meta={'strategy': 'upsert', 'key': ['window_start']}) }}

with touched as (
    select
        window_start,
        max(least(event_ts, loaded_at)) as high_water
    from {{ ref('agent_runs') }}
    where batch_id > {{ done_batch() }}
    group by window_start
),

known as (
    select
        coalesce(touched.window_start, stored.window_start) as window_start,
        greatest(touched.high_water, stored.high_water) as high_water,
        touched.window_start is not null as is_touched,
        stored.is_closed as was_closed
    from touched
    full join {{ this }} as stored on touched.window_start = stored.window_start
),

judged as (
    select
        *,
        max(high_water) over () - interval '{{ setting("watermark_seconds") }}' second
        >= {{ window_end('window_start') }} as is_closed
    from known
)

select
    {{ last_batch() }} as batch_id,
    window_start,
    high_water,
    is_closed
from judged
where is_touched or is_closed <> was_closed
