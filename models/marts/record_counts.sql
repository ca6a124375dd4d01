{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_changes', 'key': ['loaded_batch'], 'publish': true}
) }}

with spans as (
    {{ am_new_or_changed_rows(ref('int_spans'), 'loaded_batch') }}
),

runs as (
    select
        run_id,
        case
            when run_id in (select run_id from {{ ref('int_cross_stream_duplicates') }} where loaded_batch is null)
                then 'duplicate'
            else outcome
        end as outcome
    from {{ ref('int_traced_runs') }}
    where batch_id >= (select min(loaded_batch) from spans) and run_id in (select run_id from spans)
),

-- A span shares the outcome of its run. One that is part of no run is filtered, and one that is not placed is a copy.
outcomes as (
    select
        source,
        batch_id,
        loaded_at,
        outcome
    from {{ ref('int_record_outcomes') }}
    union all
    select
        'otlp' as source,
        staged.batch_id,
        staged.loaded_at,
        case
            when staged.reject_reason is not null then 'rejected'
            when spans.node is null then 'duplicate'
            else coalesce(runs.outcome, 'filtered')
        end as outcome
    from ({{ am_new_or_changed_rows(ref('stg_otlp_spans')) }}) as staged
    left join spans using (record_id, span_place)
    left join runs on spans.run_id = runs.run_id
)

select
    source,
    batch_id as loaded_batch,
    loaded_at,
    count(*) as loaded,
    {{ am_count_where("outcome = 'kept'") }} as kept,
    {{ am_count_where("outcome = 'filtered'") }} as filtered,
    {{ am_count_where("outcome = 'duplicate'") }} as duplicates,
    {{ am_count_where("outcome = 'rejected'") }} as rejected,
    {{ am_last_batch() }} as batch_id
from outcomes
group by source, outcomes.batch_id, loaded_at
