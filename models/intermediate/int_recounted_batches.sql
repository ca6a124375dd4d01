{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

with batches as (
    select
        batch_id,
        batch_id as loaded_batch
    from {{ ref('stg_otlp_spans') }}
    union all
    select
        batch_id,
        loaded_batch
    from {{ ref('int_otlp_spans') }}
)

select
    *,
    'otlp' as source
from batches
