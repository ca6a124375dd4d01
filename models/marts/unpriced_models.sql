{{ config(materialized='incremental_batches', meta={'strategy': 'whole', 'publish': true}) }}

select
    model,
    min(first_seen) as first_seen,
    max(last_seen) as last_seen,
    cast(sum(unpriced_traces) as bigint) as unpriced_traces,
    {{ am_token_total('total_tokens') }} as total_tokens,
    {{ am_first_unpriced_reason() }} as unpriced_reason
from {{ ref('int_unpriced_days') }}
group by model
