{{ config(materialized='incremental_batches', meta={'strategy': 'append'}) }}

{% set streams = [ref('stg_agent_runs'), ref('stg_agent_traces'), ref('stg_otlp_spans')] %}

-- Traces that are new in one stream and known in another. A home with one stream searches nothing.
with shared_traces as (
    {% for stream in streams %}
        select trace_key
        from {{ searchable(stream) }}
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

agent_spans as (
    select
        *,
        row_number() over (partition by trace_id, span_id order by record_id, span_place) as arrival
    from {{ searchable(ref('stg_otlp_spans')) }}
    where kind = 'agent' and trace_key in (select trace_key from shared_traces)
),

-- A traced run with no agent span may yet get one, so it reports nothing here, and gives way to other streams.
reports as (
    {{ reported_runs('select trace_key from shared_traces') }}
    union all
    select
        batch_id,
        record_id,
        'otlp' as source,
        trace_key,
        trace_id,
        name as agent_id,
        started_at as event_ts
    from agent_spans
    where arrival = 1 and not {{ status_in('status', 'filtered_statuses') }} and not {{ is_pruned('started_at') }}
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
    trace_key,
    first_event_ts
from owned
where batch_id > {{ done_batch() }} and source not in (first_source, 'otlp')
