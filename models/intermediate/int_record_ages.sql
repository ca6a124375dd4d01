{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

-- A copy takes the time of the record that stands. Were it to outlive that one, it would start to count.
with restated as (
    select
        records.*,
        coalesce(restated.first_event_ts, records.event_ts) as first_event_ts
    from {{ ref('int_records') }} as records
    left join {{ ref('int_cross_stream_duplicates') }} as restated on records.record_id = restated.record_id
)

select
    records.record_id,
    case
        when {{ is_out_of_range('records.event_ts') }} then records.loaded_at
        else coalesce(originals.first_event_ts, records.first_event_ts)
    end as dated_at
from restated as records
left join {{ ref('int_duplicates') }} as copies on records.record_id = copies.record_id
left join restated as originals on copies.first_record_id = originals.record_id
