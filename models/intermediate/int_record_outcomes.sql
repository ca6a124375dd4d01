{{ config(materialized='ephemeral') }}

with records as (
    {{ am_new_or_changed_rows(ref('stg_records')) }}
),

copies as (
    {{ am_new_or_changed_rows(ref('int_duplicates'), 'loaded_batch') }}
),

restated as (
    {{ am_new_or_changed_rows(ref('int_cross_stream_duplicates'), 'loaded_batch') }}
)

select
    records.*,
    case
        when records.reject_reason is not null or copies.is_conflict then 'rejected'
        when copies.record_id is not null or restated.run_id is not null then 'duplicate'
        when records.is_filtered then 'filtered'
        else 'kept'
    end as outcome
from records
left join copies on records.record_id = copies.record_id
left join restated on records.record_id = restated.run_id
