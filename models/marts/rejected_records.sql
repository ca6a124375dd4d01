{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'publish': true}) }}

select
    source,
    file,
    line,
    coalesce(reject_reason, 'event_id was first used by a record with as many tokens and other values') as reason,
    loaded_at,
    record_id,
    cast(null as bigint) as span_place,
    batch_id
from {{ ref('int_record_outcomes') }}
where batch_id > {{ am_done_batch() }} and outcome = 'rejected'

union all

select
    'otlp' as source,
    file,
    line,
    reject_reason as reason,
    loaded_at,
    record_id,
    span_place,
    batch_id
from {{ ref('stg_otlp_spans') }}
where batch_id > {{ am_done_batch() }} and reject_reason is not null
