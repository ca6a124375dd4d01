{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'append', 'triggers': ['int_changed_traces'], 'search_key': 'trace_key'}
) }}

with changed as (
    {{ am_new_rows(ref('int_changed_traces')) }}
),

calls as (
    select
        twin_period,
        id_key,
        look_key,
        started_at
    from {{ am_searchable(ref('stg_otlp_spans')) }}
    where twin_period is not null and trace_key in (select trace_key from changed) and {{ am_done_batch() }} > 0
),

affected as (
    select trace_key from changed
    union
    select trace_key from ({{ am_twin_suspects('calls', ref('stg_otlp_spans')) }})
)

select
    {{ am_last_batch() }} as batch_id,
    trace_key
from affected
where trace_key is not null
