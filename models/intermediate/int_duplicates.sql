{{ config(materialized='incremental_batches', meta={'strategy': 'append'}) }}

{% set streams = [ref('stg_agent_runs'), ref('stg_agent_traces')] %}

with
{% for stream in streams %}
    -- History is searched by one narrow hash column; whole records are read only where a hash repeats.
    candidates_{{ loop.index }} as (
        {{ new_rows(stream) }} and copy_key is not null
        union all
        select * from {{ searchable(stream) }}
        where batch_id <= {{ done_batch() }} and {{ is_touched(['copy_key'], stream) }}
    ),

    repeated_{{ loop.index }} as (
        select
            copy_key,
            min(record_id) as first_record_id
        from candidates_{{ loop.index }}
        group by copy_key
        having count(*) > 1
    ),
{% endfor %}

suspects as (
    {% for stream in streams %}
        select
            {{ loop.index }} as stream,
            batch_id,
            record_id,
            trace_key,
            {{ record_fields() }}
        from {{ stream }}
        where
            copy_key in (select copy_key from repeated_{{ loop.index }})
            and record_id >= (select min(first_record_id) from repeated_{{ loop.index }})
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

compared as (
    select
        batch_id,
        record_id,
        trace_key,
        min(record_id) over (partition by stream, {{ record_fields() }}) as first_equal,
        case
            when event_id is not null then min(record_id) over (partition by stream, tenant_id, event_id, status)
        end as first_with_event_id
    from suspects
)

select
    batch_id,
    record_id,
    trace_key,
    coalesce(first_with_event_id, first_equal) as first_record_id,
    coalesce(first_with_event_id < first_equal, false) as is_conflict
from compared
where batch_id > {{ done_batch() }} and record_id > coalesce(first_with_event_id, first_equal)
