{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_affected_traces', 'key': ['trace_key'], 'triggers': ['int_affected_traces']
    }
) }}

{% set is_affected = am_is_touched(['trace_key'], ref('int_affected_traces')) %}

-- The runs that would be kept if no other stream had reported them.
with records as (
    select
        source,
        trace_key,
        trace_id,
        agent_id,
        tenant_id,
        record_id,
        record_id as run_id,
        batch_id as loaded_batch,
        event_ts
    from {{ am_searchable(ref('stg_records')) }}
    where
        {{ is_affected }} and not is_filtered
        and record_id not in (select record_id from {{ am_searchable(ref('int_duplicates')) }} where {{ is_affected }})
),

reports as (
    select * from records
    union all
    select
        source,
        trace_key,
        trace_id,
        agent_id,
        tenant_id,
        record_id,
        run_id,
        null as loaded_batch,
        event_ts
    from ({{ am_new_rows(ref('int_traced_runs')) }})
    where outcome = 'kept' and trace_key in (select trace_key from records)
),

-- Reports that name two tenants are of two runs. One that names none may be either's.
grouped as (
    select
        *,
        case
            when 'default' not in (tenant_id, first_value(tenant_id) over by_arrival)
                then nullif(tenant_id, first_value(tenant_id) over by_arrival)
        end as other_tenant
    from reports
    window by_arrival as (partition by trace_id, agent_id order by record_id, run_id)
),

owned as (
    select
        *,
        first_value(source) over by_arrival as first_source,
        first_value(event_ts) over by_arrival as first_event_ts
    from grouped
    window by_arrival as (partition by trace_id, agent_id, other_tenant order by record_id, run_id)
)

select
    {{ am_last_batch() }} as batch_id,
    trace_key,
    run_id,
    loaded_batch,
    first_event_ts
from owned
where source <> first_source
