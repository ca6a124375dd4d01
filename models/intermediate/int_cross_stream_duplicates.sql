{{ config(materialized='incremental_batches', meta={'strategy': 'append'}) }}

{% set streams = [ref('stg_agent_runs'), ref('stg_agent_traces')] %}

-- Traces that are new in one stream and known in another. A home with one stream searches nothing.
with shared_traces as (
    {% for stream in streams %}
        select trace_key
        from {{ stream }}
        where
            trace_key in (
                {% for other in streams if other != stream %}
                    select trace_key from {{ other }} where batch_id > {{ done_batch() }}
                    {{ 'union all' if not loop.last }}
                {% endfor %}
            )
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

reports as (
    select
        batch_id,
        record_id,
        source,
        trace_id,
        agent_id,
        event_ts
    from {{ ref('int_records') }} as records
    where
        trace_key in (select trace_key from shared_traces)
        and not has_filtered_status
        and not {{ is_pruned('event_ts') }}
        and not exists (select 1 from {{ ref('int_duplicates') }} as copies where copies.record_id = records.record_id)
),

owned as (
    select
        *,
        min_by(source, record_id) over (partition by trace_id, agent_id) as first_source,
        min_by(event_ts, record_id) over (partition by trace_id, agent_id) as first_event_ts
    from reports
)

select
    batch_id,
    record_id,
    first_event_ts
from owned
where batch_id > {{ done_batch() }} and source <> first_source
