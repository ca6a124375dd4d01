{{ config(materialized='incremental_batches', meta={'strategy': 'append'}) }}

-- depends_on: {{ ref('dim_models') }}
{% set columns = 'price_key, model, reported_provider, service_tier' %}

with calls as (
    select {{ am_unnest_each('model_calls') }} as call from ({{ am_new_rows(ref('int_traced_runs')) }})
),

used as (
    select {{ columns }} from ({{ am_new_rows(ref('stg_records')) }})
    where reject_reason is null
    union all
    select call.{{ columns | replace(', ', ', call.') }} from calls
),

-- Those that are new, and all of them after a price was edited.
wanted as (
    select {{ columns }} from used
    where price_key not in (select price_key from {{ this }})
    union all
    select {{ columns }} from {{ this }}
    where exists ({{ am_new_rows(ref('stg_price_changes')) }})
)

select distinct
    {{ am_last_batch() }} as batch_id,
    price_key,
    model,
    reported_provider,
    {{ am_service_tier('service_tier') }} as service_tier
from wanted
