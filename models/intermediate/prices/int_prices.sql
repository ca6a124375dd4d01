{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'key': ['price_key'], 'triggers': ['int_listings']}
) }}

{% set rates = am_rate_columns() %}

-- A service tier that the catalogue does not price apart costs the same as the standard one.
with listed as (
    select
        listings.*,
        standard.entry is not null as is_listed,
        coalesce(standard.valid_from, {{ am_first_day() }}) as valid_from,
        coalesce(standard.valid_until, {{ am_last_day() }}) as valid_until,
        coalesce(standard.from_minute, 0) as from_minute,
        coalesce(standard.until_minute, 1440) as until_minute,
        coalesce(standard.above_tokens, -1) as above_tokens,
        coalesce(standard.up_to_tokens, {{ am_most_tokens() }}) as up_to_tokens,
        {% for rate in rates %}
            nullif(standard.{{ rate }}, 0) as standard_{{ rate }},
            coalesce(tiered.{{ rate }}, standard.{{ rate }}) as list_{{ rate }},
        {% endfor %}
        coalesce(tiered.call_fee, standard.call_fee) as call_fee
    from ({{ am_new_rows(ref('int_listings')) }}) as listings
    left join {{ ref('stg_list_prices') }} as standard
        on listings.seller = standard.seller and listings.entry = standard.entry and standard.service_tier = 'standard'
    left join {{ ref('stg_list_prices') }} as tiered
        on
            standard.seller = tiered.seller and standard.entry = tiered.entry
            and listings.service_tier = tiered.service_tier and standard.valid_from = tiered.valid_from
            and standard.from_minute = tiered.from_minute and standard.above_tokens = tiered.above_tokens
),

-- Rates that the user's row leaves out keep the catalogue's ratios.
overlaid as (
    select
        listed.*,
        greatest(listed.valid_from, own.valid_from) as starts,
        least(listed.valid_until, own.valid_until) as ends,
        greatest(listed.above_tokens, own.above_tokens) as above,
        least(listed.up_to_tokens, own.up_to_tokens) as up_to,
        own.model as own_model,
        own.provider as own_provider,
        own.input as own_input,
        own.output as own_output,
        coalesce(own.cache_read, own.input * standard_cache_read / standard_input, own.input) as own_cache_read,
        coalesce(own.cache_write, own.input * standard_cache_write / standard_input, own.input) as own_cache_write,
        own.cache_write_1h as given_1h
    from listed
    inner join {{ ref('int_own_prices') }} as own on listed.price_key = own.price_key
),

priced as (
    select
        *,
        case when own_model is not null then 'own' when is_listed then 'list' end as price_source,
        coalesce(own_model, case when is_listed then entry end) as priced_as,
        -- A row for OpenAI's gpt-4o also prices Azure's, but Azure sold that call.
        coalesce(
            case when lower(own_provider) in (select seller from {{ ref('stg_list_sellers') }}) then named_seller end,
            own_provider, seller, reported_provider
        ) as provider,
        coalesce(given_1h, own_cache_write * standard_cache_write_1h / standard_cache_write, own_cache_write)
            as own_cache_write_1h
    from overlaid
    where starts < ends and above < up_to
),

adjusted as (
    select
        priced.price_key,
        priced.starts,
        priced.from_minute,
        priced.above,
        {{ am_collect(am_struct_of({
            'tenant_id': 'rules.tenant_id', 'valid_from': 'rules.valid_from', 'valid_until': 'rules.valid_until',
            'multiplier': 'rules.multiplier',
        }), 'true') }} as adjustments
    from priced
    inner join {{ ref('int_adjustments') }} as rules
        on
            (
                rules.provider is null or lower(priced.provider) = rules.provider
                or rules.seller in (lower(priced.provider), priced.named_seller)
            )
            and (
                rules.model is null
                or rules.model in (priced.model, priced.priced_as, {{ am_undated('priced.bare_model') }})
            )
            and (rules.service_tier is null or priced.service_tier = rules.service_tier)
    group by all
)

select
    {{ am_last_batch() }} as batch_id,
    price_key,
    model,
    reported_provider,
    service_tier,
    starts as valid_from,
    ends as valid_until,
    from_minute,
    until_minute,
    above as above_tokens,
    up_to as up_to_tokens,
    provider,
    price_source,
    priced_as,
    {% for rate in rates %}
        coalesce(
            round(own_{{ rate }} * coalesce(list_{{ rate }} / standard_{{ rate }}, 1), 15), list_{{ rate }}
        ) as {{ rate }},
    {% endfor %}
    case when own_model is not null then 0 else call_fee end as call_fee,
    adjustments
from priced
left join adjusted using (price_key, starts, from_minute, above)
