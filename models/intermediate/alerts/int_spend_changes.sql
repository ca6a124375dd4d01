{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

select
    batch_id,
    window_start
from {{ ref('int_run_changes') }}
union all
select
    batch_id,
    {{ am_window_start('event_ts') }} as window_start
from {{ ref('model_calls') }}
