{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'whole', 'publish': true, 'triggers': ['int_prices']}
) }}

select
    model,
    reported_provider,
    service_tier,
    provider,
    price_source,
    priced_as,
    nullif(valid_from, {{ am_first_day() }}) as valid_from,
    nullif(valid_until, {{ am_last_day() }}) as valid_until,
    from_minute,
    until_minute,
    nullif(above_tokens, -1) as above_input_tokens,
    {% for rate in am_rate_columns() %}
        {{ rate }} as {{ rate }}_price_per_1k,
    {% endfor %}
    call_fee as call_fee_usd,
    adjustments is not null as is_adjusted
from {{ ref('int_prices') }}
where model is not null
