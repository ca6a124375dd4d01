{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'publish': true}) }}

select
    source,
    file,
    line,
    coalesce(reject_reason, 'event_id was first used by a record with other values') as reason,
    loaded_at,
    record_id,
    batch_id
from {{ ref('int_record_outcomes') }}
where outcome = 'rejected'
