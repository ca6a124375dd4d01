{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'needs_stream': 'otlp'}) }}

select distinct
    {{ last_batch() }} as batch_id,
    run_id,
    window_start,
    event_date,
    tenant_id,
    session_id
from {{ searchable(ref('int_otlp_run_versions')) }}
where batch_id <= {{ done_batch() }} and {{ is_touched(['trace_key'], ref('int_otlp_traces')) }}
