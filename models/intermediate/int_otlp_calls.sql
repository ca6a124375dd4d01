{{ config(materialized='ephemeral') }}

with calls as (
    select
        *,
        started_at as event_ts
    from {{ ref('int_otlp_spans') }}
    where batch_id > {{ done_batch() }} and is_model_call
)

select * from ({{ priced('calls', per_call=true) }})
