{{ config(materialized='ephemeral') }}

{% set rates = am_rate_columns() %}

with listings as (
    {{ am_new_rows(ref('int_listings')) }}
),

-- The names under which a row applies, the closest first.
names as (
    select
        price_key,
        {{ am_unnest_numbered(am_list_of([
            'model',
            'bare_model',
            'case when not is_priced_apart then ' ~ am_undated('model') ~ ' end',
            'case when not is_priced_apart then ' ~ am_undated('bare_model') ~ ' end',
            "''",
        ]), 'name', 'distance') }}
    from listings
),

-- The empty name gives a row with no prices, which fills the time before the first.
seeded as (
    select
        names.price_key,
        names.distance,
        {% for rate in rates %}
            cast(own.{{ rate }}_price_per_1k as double) as {{ rate }},
        {% endfor %}
        own.model,
        own.provider,
        coalesce(cast(own.valid_from as timestamp), {{ am_first_day() }}) as valid_from,
        coalesce(cast(own.above_input_tokens as bigint), -1) as above_tokens
    from names
    left join {{ ref('dim_models') }} as own on names.name = own.model
    where own.model is not null or names.name = ''
),

-- A period lasts from one of the dates to the next.
periods as (
    select
        price_key,
        valid_from as period_start,
        lead(valid_from, 1, {{ am_last_day() }}) over (partition by price_key order by valid_from) as period_end
    from seeded
    group by price_key, valid_from
),

-- In each period, each tier has the price of its own latest row.
ranked as (
    select
        *,
        min(distance) over (partition by price_key, period_start) as least_distance,
        row_number() over (
            partition by price_key, period_start, above_tokens order by distance asc, valid_from desc
        ) as place
    from periods
    inner join seeded using (price_key)
    where period_start >= valid_from
)

select
    price_key,
    model,
    provider,
    period_start as valid_from,
    period_end as valid_until,
    above_tokens,
    {{ am_listed(rates) }}
    lead(above_tokens, 1, {{ am_most_tokens() }})
        over (partition by price_key, period_start order by above_tokens) as up_to_tokens
from ranked
where place = 1 and (distance = least_distance or above_tokens = -1)
