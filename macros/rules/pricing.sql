{#
    The price formula. Adds provider, priced_as, cost_usd, cache_savings_usd and unpriced_reason to the rows of `usage`,
    which has event_ts, model, the token counts, reported_cost_usd, is_cache_hit, and failed_unbilled for a failure that
    costs nothing unless it has usage. Long-context tiers apply only where the condition `is_one_call` holds.
#}
{% macro am_priced(usage, is_one_call='false') -%}
    {%- set undated_model = am_rewrite('counted.model', '-(latest|20\\d{6}|20\\d\\d-\\d\\d-\\d\\d)$', '') -%}
    with counted as (
        select
            *,
            greatest(coalesce(input_tokens, 0) - coalesce(cache_read_tokens, 0) - coalesce(cache_write_tokens, 0), 0)
                as uncached_tokens,
            case when {{ is_one_call }} then coalesce(input_tokens, 0) else 0 end as tier_tokens
        from {{ usage }}
    ),

    matched as (
        select
            counted.*,
            case when exact.model is null then undated.provider else exact.provider end as price_provider,
            {%- for column in ['model', 'input', 'output', 'cache_read', 'cache_write'] %}
            coalesce(exact.{{ column }}, undated.{{ column }}) as price_{{ column }}{{ ',' if not loop.last }}
            {%- endfor %}
        from counted
        {%- for prices, name in {'exact': 'counted.model', 'undated': undated_model}.items() %}
        left join {{ ref('int_prices') }} as {{ prices }}
            on {{ name }} = {{ prices }}.model
            and counted.event_ts >= {{ prices }}.valid_from and counted.event_ts < {{ prices }}.valid_until
            and tier_tokens > {{ prices }}.above_tokens and tier_tokens <= {{ prices }}.up_to_tokens
        {%- endfor %}
    ),

    decided as (
        select
            *,
            {#- Many producers write 0 for "not set". #}
            coalesce(reported_cost_usd > 0 or (reported_cost_usd = 0 and (price_model is null or is_cache_hit)), false)
                as is_reported,
            {{ am_has_tokens() }} as has_tokens
        from matched
    ),

    costed as (
        select
            *,
            price_provider as provider,
            case when not is_reported then price_model end as priced_as,
            case
                when is_reported then reported_cost_usd
                when has_tokens then try_cast((
                    uncached_tokens * price_input
                    + coalesce(cache_read_tokens, 0) * price_cache_read
                    + coalesce(cache_write_tokens, 0) * price_cache_write
                    + coalesce(output_tokens, 0) * price_output
                ) / 1000 as decimal(18, 12))
                when failed_unbilled then {{ am_no_dollars() }}
            end as cost_usd,
            case
                when has_tokens then try_cast((
                    coalesce(cache_read_tokens, 0) * (price_input - price_cache_read)
                    + coalesce(cache_write_tokens, 0) * (price_input - price_cache_write)
                ) / 1000 as decimal(18, 12))
            end as cache_savings_usd
        from decided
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


{# An aggregate: of several reasons, the one that is easiest to mend. #}
{% macro am_first_unpriced_reason() -%}
    case when bool_or(unpriced_reason = 'no_price') then 'no_price' else min(unpriced_reason) end
{%- endmacro %}


{# Select-list items that add up priced model calls. #}
{% macro am_call_totals() -%}
    {%- for tokens in am_token_columns() %}
    cast(sum({{ tokens }}) as bigint) as {{ tokens }},
    {%- endfor %}
    try_cast(sum(cost_usd) as decimal(18, 12)) as cost_usd,
    try_cast(sum(cache_savings_usd) as decimal(18, 12)) as cache_savings_usd,
    case when sum(cost_usd) >= 1000000 then 'no_price' else {{ am_first_unpriced_reason() }} end as unpriced_reason
{%- endmacro %}


{% macro am_no_dollars() %}cast(0 as decimal(18, 12)){% endmacro %}
