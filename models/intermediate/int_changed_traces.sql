{{ config(materialized='incremental_batches', meta={'strategy': 'append'}) }}

{% set streams = [ref('stg_agent_runs'), ref('stg_agent_traces'), ref('stg_otlp_spans')] %}

with changed as (
    select trace_key from {{ ref('stg_otlp_spans') }}
    where batch_id > {{ done_batch() }}

    -- Traces that are new in a stream of records and known in another. A home with one stream searches nothing.
    {% for stream in streams %}
        union all
        select trace_key
        from {{ searchable(stream) }}
        where
            trace_key in (
                {% for other in streams[:2] if other != stream %}
                    select trace_key from {{ other }} where batch_id > {{ done_batch() }}
                    {{ 'union all' if not loop.last }}
                {% endfor %}
            )
    {% endfor %}
)

select distinct
    {{ last_batch() }} as batch_id,
    trace_key
from changed
where trace_key is not null
