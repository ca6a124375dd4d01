{{ config(materialized='incremental_batches', meta={'strategy': 'append'}) }}

-- History is searched by one narrow hash column; whole records are read only where a hash repeats.
with candidates as (
    {{ am_new_rows(ref('stg_records')) }} and copy_key is not null
    union all
    select * from {{ am_searchable(ref('stg_records')) }}
    where batch_id <= {{ am_done_batch() }} and {{ am_is_touched(['copy_key'], ref('stg_records')) }}
),

repeated as (
    select
        copy_key,
        min(record_id) as first_record_id
    from candidates
    group by copy_key
    having count(*) > 1
),

suspects as (
    select
        *,
        coalesce(input_tokens, 0) + coalesce(output_tokens, 0) as tokens,
        min(record_id) over (partition by {{ am_compared_columns() }}) as first_equal
    from {{ ref('stg_records') }}
    where copy_key in (select copy_key from repeated) and record_id >= (select min(first_record_id) from repeated)
),

-- Records with one event id are copies, and so are those with none that are equal.
grouped as (
    select
        *,
        case
            when event_id is null then first_equal
            else min(record_id) over (partition by source, tenant_id, event_id, status)
        end as original
    from suspects
),

-- Streamed usage only grows, so the copy with the most tokens stands. Between equals the first does.
ranked as (
    select
        *,
        row_number() over (partition by original order by tokens desc, record_id asc) = 1 as stands,
        row_number() over (
            partition by original, batch_id > {{ am_done_batch() }} order by tokens desc, record_id asc
        ) = 1 as stood,
        min(record_id) over (partition by original, tokens) < first_equal as is_conflict
    from grouped
)

select
    {{ am_last_batch() }} as batch_id,
    batch_id as loaded_batch,
    record_id,
    copy_key,
    trace_key,
    is_conflict
from ranked
where not stands and (batch_id > {{ am_done_batch() }} or stood)
