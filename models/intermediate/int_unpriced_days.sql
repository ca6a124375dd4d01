{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date']}
) }}

select
    event_date,
    model,
    min(first_seen) as first_seen,
    max(last_seen) as last_seen,
    {{ am_first_unpriced_reason() }} as unpriced_reason,
    {{ am_token_total('unpriced_traces') }} as unpriced_traces,
    {{ am_token_total('total_tokens') }} as total_tokens
from {{ ref('int_window_usage') }}
where unpriced_reason is not null and {{ am_is_touched(['event_date'], ref('int_run_changes')) }}
group by event_date, model
