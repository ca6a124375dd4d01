{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'publish': true, 'needs_stream': 'otlp'}) }}

with unread as (
    select
        batch_id,
        loaded_at,
        scope,
        {{ unnest_each('unread_keys') }} as name
    from ({{ new_rows(ref('stg_otlp_spans')) }})
)

select
    'otlp' as source,
    nullif(scope, '') as scope,
    name,
    count(*) as records,
    loaded_at,
    batch_id
from unread
group by batch_id, loaded_at, scope, name
