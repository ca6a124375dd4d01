{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'upsert', 'key': ['window_start', 'run_id'], 'trigger': 'int_affected_traces'}
) }}

-- Every run takes its id and its time from one record or span, so these rows name all that the marts may hold of it.
with staged as (
    select
        source,
        batch_id,
        trace_key,
        record_id as run_id,
        event_ts,
        session_id
    from {{ ref('int_records') }}
    union all
    select
        'otlp' as source,
        batch_id,
        trace_key,
        {{ run_id_of('node') }} as run_id,
        started_at as event_ts,
        session_id
    from {{ ref('stg_otlp_spans') }}
)

select distinct
    {{ last_batch() }} as batch_id,
    source,
    batch_id as loaded_batch,
    run_id,
    {{ window_start('event_ts') }} as window_start,
    {{ reporting_date('event_ts') }} as event_date,
    session_id
from {{ searchable('staged') }}
where batch_id <= {{ done_batch() }} and {{ is_touched(['trace_key'], ref('int_affected_traces')) }}
