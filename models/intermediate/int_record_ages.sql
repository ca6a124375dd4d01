{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

-- A copy takes the time of the record that stands. Were it to outlive that one, it would start to count.
with restated as (
    select
        records.*,
        copies.record_id is not null as is_copy,
        coalesce(restated.first_event_ts, records.event_ts) as first_event_ts
    from {{ ref('stg_records') }} as records
    left join {{ ref('int_duplicates') }} as copies on records.record_id = copies.record_id
    left join {{ ref('int_cross_stream_duplicates') }} as restated on records.record_id = restated.run_id
),

standing as (
    select
        copy_key,
        max(first_event_ts) as first_event_ts
    from restated
    where not is_copy and copy_key in (select copy_key from {{ ref('int_duplicates') }})
    group by copy_key
)

select
    records.record_id,
    case
        when {{ am_is_out_of_range('records.event_ts') }} then records.loaded_at
        else coalesce(standing.first_event_ts, records.first_event_ts)
    end as dated_at
from restated as records
left join standing on records.copy_key = standing.copy_key

union all

-- An export goes only when every trace in it is old, so that no trace is left in part.
select
    record_id,
    max(case when trace_key is not null then trace_ended_at else loaded_at end) as dated_at
from (
    select
        *,
        max(coalesce(ended_at, started_at)) over (partition by trace_key) as trace_ended_at
    from {{ ref('stg_otlp_spans') }}
)
group by record_id
