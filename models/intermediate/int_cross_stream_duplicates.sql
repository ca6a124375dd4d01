{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_affected_traces', 'key': ['trace_key'], 'trigger': 'int_affected_traces'
    }
) }}

{% set is_affected = is_touched(['trace_key'], ref('int_affected_traces')) %}

-- The runs that would be kept if no other stream had reported them.
with records as (
    select
        source,
        trace_key,
        trace_id,
        agent_id,
        record_id,
        record_id as run_id,
        batch_id as loaded_batch,
        event_ts
    from {{ searchable(ref('int_records')) }}
    where
        {{ is_affected }} and not has_filtered_status and not {{ is_pruned('event_ts') }}
        and record_id not in (select record_id from {{ searchable(ref('int_duplicates')) }} where {{ is_affected }})
),

reports as (
    select * from records
    union all
    select
        source,
        trace_key,
        trace_id,
        agent_id,
        record_id,
        run_id,
        null as loaded_batch,
        event_ts
    from ({{ new_rows(ref('int_traced_runs')) }})
    where outcome = 'kept' and trace_key in (select trace_key from records)
),

owned as (
    select
        *,
        first_value(source) over by_arrival as first_source,
        first_value(event_ts) over by_arrival as first_event_ts
    from reports
    window by_arrival as (partition by trace_id, agent_id order by record_id, run_id)
)

select
    {{ last_batch() }} as batch_id,
    trace_key,
    run_id,
    loaded_batch,
    first_event_ts
from owned
where source <> first_source
