{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

with seeded as (
    select
        provider,
        model,
        tenant_id,
        case when service_tier is not null then {{ am_service_tier('service_tier') }} end as service_tier,
        coalesce(cast(valid_from as timestamp), {{ am_first_day() }}) as valid_from,
        cast(multiplier as double) as multiplier
    from {{ ref('price_adjustments') }}
),

sellers as (
    {{ am_sellers_of('select distinct provider from seeded') }}
)

select
    seeded.*,
    sellers.seller,
    lead(valid_from, 1, {{ am_last_day() }}) over (
        partition by provider, model, tenant_id, service_tier order by valid_from, multiplier
    ) as valid_until
from seeded
left join sellers on seeded.provider = sellers.word
