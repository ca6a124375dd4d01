{#
    The price formula. Adds provider, priced_as, price_source, list_cost_usd, cost_usd, cache_savings_usd and
    unpriced_reason to the rows of `usage`, which has price_key, event_ts, tenant_id, model, the token counts,
    reported_cost_usd, is_cache_hit, and failed_unbilled for a failure that costs nothing unless it has usage.
    Long-context tiers apply only where the condition `is_one_call` holds.
#}
{% macro am_priced(usage, is_one_call='false') -%}
    {%- set applies = 'coalesce(a.tenant_id = tenant_id, true) and event_ts >= a.valid_from and event_ts < a.valid_until' -%}
    with counted as (
        select
            *,
            greatest(coalesce(input_tokens, 0) - coalesce(cache_read_tokens, 0) - coalesce(cache_write_tokens, 0), 0)
                as uncached_tokens,
            case when {{ is_one_call }} then coalesce(input_tokens, 0) else 0 end as tier_tokens,
            {{ am_whole_quotient(am_micros_of('event_ts'), 60000000) }} % 1440 as minute_of_day
        from {{ usage }}
    ),

    -- Rates are for 1,000 tokens, so these sums are in thousandths of a dollar.
    matched as (
        select
            counted.*,
            prices.provider,
            prices.adjustments,
            prices.priced_as as price_model,
            prices.price_source as price_origin,
            coalesce(cache_read_tokens, 0) * prices.cache_read
            + (coalesce(cache_write_tokens, 0) - coalesce(cache_write_1h_tokens, 0)) * prices.cache_write
            + coalesce(cache_write_1h_tokens, 0) * prices.cache_write_1h as cached_millis,
            (coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0)) * prices.input as if_uncached_millis,
            uncached_tokens * prices.input + coalesce(output_tokens, 0) * prices.output + 1000 * prices.call_fee
                as other_millis
        from counted
        left join {{ ref('int_prices') }} as prices
            on counted.price_key = prices.price_key
            and event_ts >= prices.valid_from and event_ts < prices.valid_until
            and minute_of_day >= prices.from_minute and minute_of_day < prices.until_minute
            and tier_tokens > prices.above_tokens and tier_tokens <= prices.up_to_tokens
    ),

    decided as (
        select
            *,
            {#- Many producers write 0 for "not set". #}
            coalesce(reported_cost_usd > 0 or (reported_cost_usd = 0 and (price_model is null or is_cache_hit)), false)
                as is_reported,
            {{ am_has_tokens() }} as has_tokens,
            case
                when adjustments is not null
                    then {{ am_list_product(am_each(am_keep('adjustments', 'a', applies), 'a', 'a.multiplier')) }}
            end as multiplier
        from matched
    ),

    unadjusted as (
        select
            *,
            case when not is_reported then price_model end as priced_as,
            case when is_reported then 'reported' when has_tokens then price_origin end as price_source,
            case
                when is_reported then reported_cost_usd
                when has_tokens then {{ am_dollars('(cached_millis + other_millis) / 1000') }}
                when failed_unbilled then {{ am_no_dollars() }}
            end as list_cost_usd,
            case
                when has_tokens
                    then {{ am_dollars('(if_uncached_millis - cached_millis) / 1000 * coalesce(multiplier, 1)') }}
            end as cache_savings_usd
        from decided
    ),

    costed as (
        select
            *,
            case
                when multiplier <> 1 then {{ am_dollars('cast(list_cost_usd as double) * multiplier') }}
                else list_cost_usd
            end as cost_usd
        from unadjusted
    )

    select
        *,
        case
            when cost_usd is not null then null
            when not has_tokens then 'no_usage'
            when model is null then 'no_model'
            else 'no_price'
        end as unpriced_reason
    from costed
{%- endmacro %}


{# The columns of a price that are in dollars for 1,000 tokens. #}
{% macro am_rate_columns() %}{{ return(['input', 'output', 'cache_read', 'cache_write', 'cache_write_1h']) }}{% endmacro %}


{# An aggregate: of several reasons, the one that is easiest to mend. #}
{% macro am_first_unpriced_reason() -%}
    case when bool_or(unpriced_reason = 'no_price') then 'no_price' else min(unpriced_reason) end
{%- endmacro %}


{# Select-list items that add up priced model calls. #}
{% macro am_call_totals() -%}
    {%- for tokens in am_token_columns() %}
    cast(sum({{ tokens }}) as bigint) as {{ tokens }},
    {%- endfor %}
    {%- for dollars in ['cost_usd', 'list_cost_usd', 'cache_savings_usd'] %}
    {{ am_dollars('sum(' ~ dollars ~ ')') }} as {{ dollars }},
    {%- endfor %}
    case when sum(cost_usd) >= 1000000 then 'no_price' else {{ am_first_unpriced_reason() }} end as unpriced_reason
{%- endmacro %}


{% macro am_dollars(amount) %}try_cast({{ amount }} as decimal(18, 12)){% endmacro %}

{% macro am_no_dollars() %}cast(0 as decimal(18, 12)){% endmacro %}
