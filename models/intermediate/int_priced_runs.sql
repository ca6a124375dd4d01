{{ config(materialized='ephemeral') }}

with kept as (
    select * from {{ ref('int_record_outcomes') }}
    where outcome = 'kept'
),

priced as (
    {{ priced('kept') }}
)

select
    *,
    record_id as run_id,
    cost_usd is null as is_unpriced,
    {{ list_size('tool_calls') }} as tool_call_count,
    {{ window_start('event_ts') }} as window_start
from priced
