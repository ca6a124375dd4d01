{{ config(materialized='ephemeral') }}

select
    batch_id,
    record_id,
    source,
    trace_key,
    trace_id,
    agent_id,
    event_ts
from {{ ref('int_records') }} as records
where
    trace_key is not null
    and not has_filtered_status
    and not {{ is_pruned('event_ts') }}
    and not exists (select 1 from {{ ref('int_duplicates') }} as copies where copies.record_id = records.record_id)
