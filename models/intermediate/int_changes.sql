{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'key': ['window_start', 'run_id', 'loaded_batch'],
        'triggers': ['int_affected_traces', 'int_duplicates', 'int_repriced_keys']
    }
) }}

{% set is_affected = am_is_touched(['trace_key'], ref('int_affected_traces')) %}
{% set is_repriced = am_is_touched(['price_key'], ref('int_repriced_keys')) %}

with calls as (
    select
        *,
        {{ am_unnest_each(am_each('model_calls', 'c', 'c.price_key')) }} as price_key
    from {{ am_searchable(ref('int_traced_runs')) }}
    where batch_id <= {{ am_done_batch() }}
),

-- Every run takes its id and its time from one record or span, so these rows name all that the marts may hold of it.
-- A new price changes no count, so it names batch 0. It must not replace a row that a lagging mart has yet to read.
changed as (
    {% for condition in [is_affected, am_is_touched(['record_id'], ref('int_duplicates')), is_repriced] %}
        select
            {{ '0 as' if condition == is_repriced }} batch_id,
            record_id as run_id,
            event_ts,
            session_id
        from {{ am_searchable(ref('stg_records')) }}
        where batch_id <= {{ am_done_batch() }} and reject_reason is null and {{ condition }}
        union all
    {% endfor %}
    select
        batch_id,
        {{ am_run_id_of('node') }} as run_id,
        started_at as event_ts,
        session_id
    from {{ am_searchable(ref('stg_otlp_spans')) }}
    where batch_id <= {{ am_done_batch() }} and {{ is_affected }}
    union all
    select
        0 as batch_id,
        run_id,
        event_ts,
        session_id
    from calls
    where {{ is_repriced }}
)

select distinct
    {{ am_last_batch() }} as batch_id,
    batch_id as loaded_batch,
    run_id,
    {{ am_window_start('event_ts') }} as window_start,
    {{ am_reporting_date('event_ts') }} as event_date,
    session_id
from changed
