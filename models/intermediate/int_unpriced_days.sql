{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date']}
) }}

select
    event_date,
    model,
    min(event_ts) as first_seen,
    max(event_ts) as last_seen,
    {{ am_first_unpriced_reason() }} as unpriced_reason,
    {{ am_usage_metrics() }}
from {{ ref('int_run_models') }}
where is_unpriced and {{ am_is_touched(['event_date'], ref('int_run_changes')) }}
group by event_date, model
