{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'needs_stream': 'otlp'}) }}

with new_spans as (
    {{ new_rows(ref('stg_otlp_spans')) }}
),

-- Another stream's report of a run can make this stream's a duplicate.
reported_elsewhere as (
    select trace_key from {{ searchable(ref('stg_otlp_spans')) }}
    where {{ is_touched(['trace_key'], ref('int_records')) }}
),

touched as (
    select trace_key from new_spans
    union
    select trace_key from reported_elsewhere
)

select
    {{ last_batch() }} as batch_id,
    trace_key
from touched
where trace_key is not null
