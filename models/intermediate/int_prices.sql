{{ config(materialized='incremental_batches', meta={'strategy': 'whole'}) }}

with seeded as (
    select
        lower(model) as model,
        provider,
        cast(coalesce(valid_from, '1970-01-01') as timestamp) as valid_from,
        coalesce(cast(above_input_tokens as bigint), -1) as above_tokens,
        cast(input_price_per_1k as double) as input,
        cast(output_price_per_1k as double) as output,
        cast(coalesce(cache_read_price_per_1k, input_price_per_1k) as double) as cache_read,
        cast(coalesce(cache_write_price_per_1k, input_price_per_1k) as double) as cache_write
    from {{ ref('dim_models') }}
),

-- A period lasts from one of a model's dates to its next.
periods as (
    select
        model,
        valid_from,
        lead(valid_from, 1, timestamp '9999-01-01 00:00:00')
            over (partition by model order by valid_from) as valid_until
    from seeded
    group by model, valid_from
),

-- In each period, each tier has the price of its own latest row.
ranked as (
    select
        seeded.model,
        seeded.provider,
        periods.valid_from,
        periods.valid_until,
        seeded.above_tokens,
        seeded.input,
        seeded.output,
        seeded.cache_read,
        seeded.cache_write,
        row_number() over (
            partition by seeded.model, periods.valid_from, seeded.above_tokens order by seeded.valid_from desc
        ) as recency
    from periods
    inner join seeded on periods.model = seeded.model and periods.valid_from >= seeded.valid_from
)

select
    model,
    provider,
    valid_from,
    valid_until,
    above_tokens,
    input,
    output,
    cache_read,
    cache_write,
    lead(above_tokens, 1, 1000000000000) over (partition by model, valid_from order by above_tokens) as up_to_tokens
from ranked
where recency = 1
