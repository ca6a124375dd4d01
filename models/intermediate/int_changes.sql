{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'key': ['window_start', 'run_id'], 'triggers': ['int_affected_traces', 'int_duplicates']}
) }}

{% set is_affected = am_is_touched(['trace_key'], ref('int_affected_traces')) %}

-- Every run takes its id and its time from one record or span, so these rows name all that the marts may hold of it.
with changed as (
    {% for condition in [is_affected, am_is_touched(['record_id'], ref('int_duplicates'))] %}
        select
            batch_id,
            record_id as run_id,
            event_ts,
            session_id
        from {{ am_searchable(ref('stg_records')) }}
        where batch_id <= {{ am_done_batch() }} and {{ condition }}
        union all
    {% endfor %}
    select
        batch_id,
        {{ am_run_id_of('node') }} as run_id,
        started_at as event_ts,
        session_id
    from {{ am_searchable(ref('stg_otlp_spans')) }}
    where batch_id <= {{ am_done_batch() }} and {{ is_affected }}
)

select distinct
    {{ am_last_batch() }} as batch_id,
    batch_id as loaded_batch,
    run_id,
    {{ am_window_start('event_ts') }} as window_start,
    {{ am_reporting_date('event_ts') }} as event_date,
    session_id
from changed
