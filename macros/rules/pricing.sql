{#
    The price formula. Adds provider, priced_as, cost_usd and cache_savings_usd to the rows of `usage`, which
    has event_ts, model, the four token counts and reported_cost_usd. Long-context tiers apply only `per_call`.
#}
{% macro priced(usage, per_call=false) -%}
    {%- set cached = '(coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0))' -%}
    {%- set undated_model = rewrite('counted.model', '-(latest|20\\d{6}|20\\d\\d-\\d\\d-\\d\\d)$', '') -%}
    with counted as (
        select
            *,
            case
                when {{ setting('cache_tokens_are_additional') | lower }} or {{ cached }} > coalesce(input_tokens, 0)
                    then coalesce(input_tokens, 0)
                else coalesce(input_tokens, 0) - {{ cached }}
            end as uncached_tokens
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
            {%- if per_call %}
            and uncached_tokens + {{ cached }} > {{ prices }}.above_tokens
            and uncached_tokens + {{ cached }} <= {{ prices }}.up_to_tokens
            {%- else %}
            and {{ prices }}.above_tokens < 0
            {%- endif %}
        {%- endfor %}
    ),

    decided as (
        select
            *,
            {#- Many producers write 0 for "not set". #}
            coalesce(reported_cost_usd > 0 or (reported_cost_usd = 0 and price_model is null), false) as is_reported,
            coalesce(input_tokens, output_tokens) is not null as has_tokens
        from matched
    )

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
        end as cost_usd,
        case
            when has_tokens then try_cast((
                coalesce(cache_read_tokens, 0) * (price_input - price_cache_read)
                + coalesce(cache_write_tokens, 0) * (price_input - price_cache_write)
            ) / 1000 as decimal(18, 12))
        end as cache_savings_usd
    from decided
{%- endmacro %}
