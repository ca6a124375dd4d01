{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'revise', 'changes': 'int_recounted_batches', 'key': ['source', 'loaded_batch'], 'publish': true}
) }}

with records as (
    select
        source,
        batch_id as loaded_batch,
        loaded_at,
        count(*) as loaded,
        {{ count_where("outcome = 'kept'") }} as kept,
        {{ count_where("outcome = 'filtered'") }} as filtered,
        {{ count_where("outcome = 'rejected'") }} as rejected,
        batch_id
    from {{ ref('int_record_outcomes') }}
    group by source, batch_id, loaded_at
),

recounted as (
    select distinct loaded_batch from {{ ref('int_recounted_batches') }}
    where batch_id > {{ done_batch() }}
),

spans_loaded as (
    select
        batch_id as loaded_batch,
        loaded_at,
        count(*) as loaded,
        count(reject_reason) as rejected
    from {{ ref('stg_otlp_spans') }}
    where batch_id in (select loaded_batch from recounted)
    group by batch_id, loaded_at
),

spans as (
    select * from {{ ref('int_otlp_spans') }}
    where loaded_batch in (select loaded_batch from recounted)
),

runs as (
    select * from {{ ref('int_otlp_runs') }}
    where run_id in (select run_id from spans)
),

-- A span shares the outcome of its run. One that is part of no run is filtered.
spans_judged as (
    select
        spans.loaded_batch,
        {{ count_where("runs.outcome = 'kept'") }} as kept,
        {{ count_where("coalesce(runs.outcome, 'filtered') = 'filtered'") }} as filtered
    from spans
    left join runs on spans.run_id = runs.run_id
    group by spans.loaded_batch
),

counted as (
    select * from records
    union all
    select
        'otlp' as source,
        spans_loaded.loaded_batch,
        spans_loaded.loaded_at,
        spans_loaded.loaded,
        coalesce(spans_judged.kept, 0) as kept,
        coalesce(spans_judged.filtered, 0) as filtered,
        spans_loaded.rejected,
        {{ last_batch() }} as batch_id
    from spans_loaded
    left join spans_judged on spans_loaded.loaded_batch = spans_judged.loaded_batch
)

select
    *,
    loaded - kept - filtered - rejected as duplicates
from counted
