{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'needs_stream': 'otlp'}) }}

select
    batch_id,
    trace_key,
    run_id,
    window_start,
    event_date,
    tenant_id,
    session_id
from {{ ref('int_otlp_runs') }}
where batch_id > {{ done_batch() }} and outcome = 'kept'
